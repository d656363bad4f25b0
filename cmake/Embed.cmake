# A script that writes OUTPUT, the table of web/server/ui_files.h, from the FILES under ROOT.

set(text "#include \"web/server/ui_files.h\"\n\nconst ui_file ui_files[] = {\n")
foreach(file IN LISTS FILES)
  file(RELATIVE_PATH path ${ROOT} ${file})
  file(SIZE ${file} size)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" escaped "${hex}")
  string(APPEND text "    {\"${path}\", \"${escaped}\", ${size}},\n")
endforeach()
file(WRITE ${OUTPUT} "${text}    {NULL, NULL, 0},\n};\n")
