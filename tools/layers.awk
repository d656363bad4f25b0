# Checks that includes follow the one-way flow of data:
#     runtime -> trace/record | trace/lttng -> trace/read -> trace/diagnose -> web
# The linker checks the calls: neither library links the other, and none may leave a symbol open.

function forbid(files, headers, reason) {
    if (FILENAME ~ files && header ~ headers) {
        printf "%s:%d: must not include %s: %s\n", FILENAME, FNR, header, reason
        failed = 1
    }
}

/^[ \t]*#[ \t]*include[ \t]*["<]/ {
    split($0, parts, /["<>]/)
    header = parts[2]
    if (header == "rouse/web.h")
        header = "web/include/" header
    else if (header ~ /^rouse\//)
        header = "runtime/include/" header

    forbid("", "[.][.]/", "name headers from the repository's root")
    forbid("^(runtime|trace|web)/", "^(tests|examples)/", "shipped code stands alone")
    forbid("^runtime/", "^(trace/(read|diagnose)|web)/", "the runtime only writes traces")
    forbid("^runtime/", "^trace/lttng/provider", "the runtime reaches LTTng through the gate")
    forbid("^runtime/driver/", "^runtime/(task/|pool/|sched/|include/rouse/(task|pool)[.]h)",
           "drivers know wakers, not tasks or pools")
    forbid("^(trace|web)/", "^runtime/", "observers do not depend on the runtime")
    forbid("^trace/", "^web/", "web presents traces, not the reverse")
    forbid("^trace/(record/|lttng/|[^/]*$)", "^trace/(read|diagnose)/", "writers know no readers")
    forbid("^trace/read/", "^trace/diagnose/", "a capture holds evidence, not findings")
    forbid("^web/server/", "^(web/cli/|trace/read/lttng)", "only the command links that")
    if (header !~ /\/include\//)
        forbid("^(runtime|web)/include/", "^(runtime|trace|web)/", "that header is not installed")
}

END {
    exit failed
}
