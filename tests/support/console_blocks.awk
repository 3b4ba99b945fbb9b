# Prints the commands of a page's `console` blocks, in order. A block that opens with a file's name is saved as that file.
/^```/ { kind = substr($0, 4); file = ""; is_first = 1; next }
kind != "" && is_first && /^(#|\/\/) [A-Za-z_]*\.[a-z]*$/ { file = $2; printf "" > file; next }
{ is_first = 0 }
file { print > file }
kind == "console" && sub(/^\$ /, "") { print }
