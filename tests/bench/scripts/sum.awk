$1 "" != word { if (NR > 1) print word "\t" total; word = $1 ""; total = 0 }
{ total += $2 }
END { if (NR) print word "\t" total }
