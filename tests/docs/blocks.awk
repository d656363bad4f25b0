# Writes each c and sh block of a Markdown page to FOLDER/LINE.c or .sh, and the targets of the
# page's links to FOLDER/links.

/^ *```/ {
    if (!inside) {
        indent = index($0, "`")
        language = substr($0, indent + 3)
        file = language ~ /^(c|sh)$/ ? sprintf("%s/%05d.%s", folder, FNR + 1, language) : ""
        if (language == "c")
            printf "#line %d \"%s\"\n", FNR + 1, FILENAME > file
    }
    inside = !inside
    next
}

inside && file != "" {
    print substr($0, indent) > file
}

!inside {
    text = $0
    gsub(/`[^`]*`/, "", text)
    for (; match(text, /\]\([^)]+\)/); text = substr(text, RSTART + RLENGTH))
        print substr(text, RSTART + 2, RLENGTH - 3) > (folder "/links")
}

END {
    if (inside) {
        print FILENAME ": a fenced block is not closed"
        exit 1
    }
}
