#!/usr/bin/env bash
# What the installed libraries export, need and ask of the loader.
source "$(dirname "$0")/fixture.sh"

# check_library NAME HEADER: its global names are exactly the functions that the header declares.
check_library() {
    local shared=$libdir/lib$1.so archive=$libdir/lib$1.a
    gcc -fsyntax-only -aux-info declarations -I prefix/include -x c "prefix/include/rouse/$2"
    sed -nE 's/.*\*\/ extern [^(]*\b(rouse_\w+) \(.*/\1/p' declarations | sort -u >declared
    [[ -s declared ]] || fail "$2 declares nothing"

    nm --dynamic --defined-only "$shared" | awk '$2 != "A" { sub(/@.*/, ""); print $3 }' | sort |
        diff declared - || fail "lib$1.so exports (>) or lacks (<) those names"
    nm --extern-only --defined-only "$archive" | awk 'NF == 3 { print $3 }' | sort |
        diff declared - || fail "lib$1.a exports (>) or lacks (<) those names"

    readelf --wide --dynamic --segments --syms "$shared" >elf
    grep -q "soname: \[lib$1.so.0\]" elf || fail "lib$1.so has no soname"
    grep -q 'Flags:.*NOW.*NODELETE' elf || fail "lib$1.so is bound lazily, or can be unloaded"
    grep -q 'GNU_STACK.* RW ' elf || fail "lib$1.so asks for an executable stack"
    ! grep -E 'RUNPATH|RPATH|TEXTREL' elf || fail "lib$1.so has a run path or text relocations"
    ! grep -E 'pause_point|fault_is_on' elf || fail "lib$1.so holds parts of the fault build"
}

test_libraries_keep_to_their_interface() {
    install_into prefix

    check_library rouse rouse.h
    check_library rouse-web web.h

    ! needed_by "$libdir/librouse.so" | grep -vE '^(libc\.so|ld-linux)' ||
        fail "librouse needs more than libc"
    ! needed_by "$libdir/librouse-web.so" | grep -E 'librouse|lttng|babeltrace' ||
        fail "librouse-web needs those"
    ! readelf --wide --relocs "$libdir/librouse.so" | grep -E 'rouse_|DTPMOD|TLSDESC' ||
        fail "librouse reaches its own functions or thread-locals through the loader"
}

run_tests "$@"
