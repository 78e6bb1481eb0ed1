#!/usr/bin/env bash
# usage: gnu.sh CORES SCRATCH OUTPUT JOB FOLDER... [REGEX]
# shellcheck disable=SC2016 # the dollar signs belong to awk
set -euo pipefail
cores=$1 scratch=$2 output=$3 job=$4
shift 4

big_sort() {
    sort -S 20% --parallel="$cores" -T "$scratch" "$@"
}

# on_each_core FOLDER FILTER...: deals out the files, and leaves each result in $scratch/share-N.
on_each_core() {
    local files=("$1"/*) unpack='cat' core i share workers=()
    [[ ${files[0]} != *.gz ]] || unpack='zcat'
    for ((core = 0; core < cores && core < ${#files[@]}; core++)); do
        share=()
        for ((i = core; i < ${#files[@]}; i += cores)); do
            share+=("${files[i]}")
        done
        printf '%s\0' "${share[@]}" | xargs -0 "$unpack" | "${@:2}" >"$scratch/share-$core" &
        workers+=($!)
    done
    for i in "${workers[@]}"; do
        wait "$i"
    done
}

count_words() {
    mawk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) printf "%s\t%.0f\n", w, n[w] }' |
        big_sort
}

count_matches() {
    { grep -oP "$1" || (($? == 1)); } | count_words
}

add_up_shares() {
    sort -m "$scratch"/share-* |
        mawk '$1 "" != w { if (NR > 1) printf "%s\t%.0f\n", w, n; w = $1 ""; n = 0 }
              { n += $2 }
              END { if (NR) printf "%s\t%.0f\n", w, n }'
}

case $job in
wordcount)
    on_each_core "$1" count_words
    add_up_shares
    ;;
sort)
    big_sort "$1"/*
    ;;
distinct)
    cut -f 1,3 "$1"/* | big_sort -u | cut -f 1 | uniq -c | mawk '{ print $2 "\t" $1 }'
    ;;
grep)
    on_each_core "$1" count_matches "$2"
    add_up_shares | mawk '{ print $2 "\t" $1 }' | sort -s -k 1,1nr
    ;;
join)
    join -t $'\t' <(big_sort "$1"/*) <(big_sort "$2"/*)
    ;;
esac >"$output"
