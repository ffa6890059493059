// SPDX-License-Identifier: MIT
// Names and messages that mean something to a shell, CMake, XML, JSON or TAP. Most cases fail.

#include <tare/test.hpp>

#include <cstdio>
#include <string>

TARE_TEST("pool<f32, 2>") { TARE_CHECK(false); }
TARE_TEST("mul*") { TARE_CHECK(false); }
TARE_TEST("mul2") {}
TARE_TEST("say \"hi\" & it's") { TARE_CHECK(false); }
TARE_TEST("dir\\") { TARE_CHECK(false); }
TARE_TEST("load [tail]") { TARE_CHECK(false); }
TARE_TEST("a;b") { TARE_CHECK(false); }
TARE_TEST("range [0,n)") { TARE_CHECK(false); }
TARE_TEST("${HOME} $<CONFIG> $(id)") { TARE_CHECK(false); }
TARE_TEST("]=] ]]> ]") { TARE_CHECK(false); }
TARE_TEST("sneaky # SKIP # TODO") { TARE_CHECK(false); }
TARE_TEST(" größe 日本 | %41 @tare|end| ") { TARE_CHECK(false); }
TARE_TEST("two\nlines\xff") { TARE_CHECK(false); }
TARE_TEST("every byte") {
    std::string bytes = "\nok 99\nBail out!\n]]><&\xff\xfe\xc3\x28 \xef\xbf\xbf \xed\xa0\x80 é ";
    for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    TARE_CHECK(std::string("a\x01\xff\0]]>", 7) == "b");
    TARE_FAIL(bytes);
}
TARE_TEST("known", tare::expected_failure("<why> # not")) { TARE_CHECK(false); }
TARE_TEST("fixed", tare::expected_failure("was broken")) {}
TARE_TEST("skipped") { TARE_SKIP("no \"device\"\nok"); }
TARE_TEST("off", tare::disabled("old")) {}
TARE_TEST("slow", tare::nightly) {}
TARE_TEST("ordinary") {}
