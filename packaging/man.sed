# docs/reference/commands.md as a man page.
1c\
.TH DDA 1\
.SH NAME\
dda \\- make a data analysis provable\
.SH DESCRIPTION
/^<!--/d
/^$/d
s/\\/\\e/g
s/^[.']/\\\&&/
/^```./,/^```$/ {
    s/-/\\-/g
    s/^```.+/.PP\n.EX/
    s/^```$/.EE/
    b
}
s/^## (.*)/.SS \1/
s/^- `([^`]*)`:? ?/.TP\n\\fB\1\\fR\n/
s/\n$//
s/\[([^]]*)\]\([^)]*\)/\1/g
s/`([^`]*)`/\\fB\1\\fR/g
s/-/\\-/g
