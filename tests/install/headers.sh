#!/usr/bin/env bash
# Each installed header compiles alone, as C and as C++, and so do the macros that it defines.
source "$(dirname "$0")/fixture.sh"

test_headers_compile_alone() {
    install_into prefix
    mkdir sources
    for header in prefix/include/rouse/*.h; do
        name=$(basename "$header" .h)
        {
            echo "#include <rouse/$name.h>"
            echo "#include <rouse/$name.h>"
            echo "void use(void);"
            echo "void use(void) {"
            sed -nE 's/^#define (ROUSE_[A-Z_]+)_INIT\b.*/\L\1 \1_ = \U\1_INIT; \L(void)\1_;/p' \
                "$header"
            echo "#ifdef ROUSE_FOREVER"
            echo "rouse_deadline never = ROUSE_FOREVER; (void)never; (void)ROUSE_MS(1);"
            echo "#endif"
            echo "}"
        } >"sources/$name.c"
        [[ $name == rouse || $name == web ]] ||
            grep -q "<rouse/$name.h>" prefix/include/rouse/rouse.h ||
            fail "rouse.h does not include $name.h"
    done

    flags=(-fsyntax-only -Wall -Wextra -pedantic -Werror -I prefix/include)
    for compiler in gcc clang; do
        $compiler -x c -std=c11 "${flags[@]}" sources/*.c
        $compiler -x c++ -std=c++17 "${flags[@]}" sources/*.c
    done
}

run_tests "$@"
