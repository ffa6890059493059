// SPDX-License-Identifier: MIT
#pragma once
// A row of a dataset: one value for each column.

#include "../core/compiler.hpp"
#include "../core/traits.hpp"

TARE_DETAIL_USER_VALUES_BEGIN

namespace tare {
namespace detail {

template <size_t Column, class T>
struct cell {
    T value;
};

template <class Columns, class... T>
struct cells;

template <size_t... Column, class... T>
struct cells<indices<Column...>, T...> : cell<Column, T>... {
    constexpr explicit cells(T... values) : cell<Column, T>{static_cast<T&&>(values)}... {}

    /// Calls `function` with the columns as its arguments.
    template <class Function>
    constexpr auto apply(Function&& function) const -> decltype(function(declval<const T&>()...)) {
        return function(cell<Column, T>::value...);
    }
};

}

/// What `operator[]` of a dataset returns for several columns. A column may be a reference.
template <class... T>
struct row : detail::cells<detail::indices_below<sizeof...(T)>, T...> {
    constexpr row(T... values)
        : detail::cells<detail::indices_below<sizeof...(T)>, T...>(static_cast<T&&>(values)...) {}
};

namespace detail {

template <class T>
inline constexpr bool is_row = false;
template <class... T>
inline constexpr bool is_row<row<T...>> = true;

template <size_t... I, class... A, size_t... J, class... B>
constexpr row<A..., B...> join(cells<indices<I...>, A...>&& a, cells<indices<J...>, B...>&& b) {
    return {static_cast<A&&>(static_cast<cell<I, A>&>(a).value)...,
            static_cast<B&&>(static_cast<cell<J, B>&>(b).value)...};
}

template <class A, class B>
using common_column = choose<is_same<A, B>, A, bare<decltype(true ? declval<A>() : declval<B>())>>;

template <class... A, class... B>
row<common_column<A, B>...> common_row(const row<A...>&, const row<B...>&);
template <class A, class B>
using common_row_of = decltype(common_row(declval<A>(), declval<B>()));

template <class Row, size_t... I, class... T>
constexpr Row convert_row(cells<indices<I...>, T...>&& from) {
    return Row(static_cast<T&&>(static_cast<cell<I, T>&>(from).value)...);
}

}
}

TARE_DETAIL_USER_VALUES_END
