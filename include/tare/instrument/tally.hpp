// SPDX-License-Identifier: MIT
#pragma once
// Many threads' scopes and counts, merged by name.

#include "../os/ticks.hpp"
#include "../stats/worker_line.hpp"
#include "name_tree.hpp"

namespace tare::detail {

/// One name's values. Times are in ticks.
struct tally : name_tree<tally> {
    tally* first_child;  ///< In the order they were first seen.
    tally* last_child;
    tally* next_sibling;
    uint64 calls;
    worker_value* values;
    size_t value_count;
    summary<int64> folded;

    /// The node of this tree whose path of names is that of `node` in another tree.
    template <class Node>
    TARE_DETAIL_COLD tally& twin_of(const Node& node) noexcept {
        if (node.parent == nullptr) return *this;
        tally& above = twin_of(*node.parent);
        tally*& link = above.link_to(node.name(), node.is_scope);
        if (link == nullptr) {
            link = new_zeroed<tally>();
            link->become_child(above, node.name(), node.is_scope);
            (above.last_child != nullptr ? above.last_child->next_sibling : above.first_child) =
                link;
            above.last_child = link;
        }
        return *link;
    }

    /// Workers must come in rising order.
    TARE_DETAIL_COLD void add(size_t worker, int64 value) noexcept {
        if (worker >= most_distinct_workers) return folded.add(summary<int64>::of(worker, value));
        const bool is_full = (value_count & (value_count - 1)) == 0;  // It doubles from 1.
        if (is_full) {
            auto* const grown = new_zeroed<worker_value>(value_count * 2 + 1);
            for (size_t i = 0; i < value_count; ++i) grown[i] = values[i];
            os::release(values);
            values = grown;
        }
        values[value_count++] = {worker, value};
    }

    /// Adds the folded workers of the tree under `other`.
    TARE_DETAIL_COLD void add_folded(const tally& other) noexcept {
        for (const tally* child = other.first_child; child != nullptr;
             child = child->next_sibling) {
            tally& twin = twin_of(*child);
            twin.folded.add(child->folded);
            twin.calls += child->calls;
            add_folded(*child);
        }
    }

    TARE_DETAIL_COLD void release_children() noexcept {
        while (tally* const child = first_child) {
            first_child = child->next_sibling;
            child->release_children();
            os::release(child->values);
            os::release(child->name_bytes);
            os::release(child);
        }
        children = last_child = nullptr;
    }
};

/// Every thread's values at one moment.
class snapshot {
public:
    using visitor = void (*)(void* context, const worker_line&);

    tally root{};
    size_t workers = 0;

    snapshot() = default;
    ~snapshot() { root.release_children(); }
    snapshot(const snapshot&) = delete;
    snapshot& operator=(const snapshot&) = delete;

    /// Visits each line, a parent before its children. It converts the times, so call it once.
    void drain(visitor visit, void* context) noexcept { drain_below(root, visit, context); }

private:
    TARE_DETAIL_COLD void drain_below(tally& above, visitor visit, void* context) noexcept {
        for (tally* node = above.first_child; node != nullptr; node = node->next_sibling) {
            if (node->is_scope) convert_to_nanoseconds(*node);
            const size_t distinct =
                workers < most_distinct_workers ? workers : most_distinct_workers;
            visit(context, {above.depth, node->name(), node->is_scope, node->calls, distinct,
                            node->values, node->value_count, node->folded});
            drain_below(*node, visit, context);
        }
    }

    void convert_to_nanoseconds(tally& node) noexcept {
        for (size_t i = 0; i < node.value_count; ++i) {
            node.values[i].value = rate_.nanoseconds(node.values[i].value);
        }
        node.folded.min = rate_.nanoseconds(node.folded.min);
        node.folded.max = rate_.nanoseconds(node.folded.max);
        node.folded.sum = rate_.nanoseconds(node.folded.sum);
        node.folded.real_sum = static_cast<double>(node.folded.sum);
    }

    os::tick_rate rate_;
};

}
