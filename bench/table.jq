# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Turns lines of row, contender and microseconds into a Markdown table.

def median: sort | .[length / 2 | floor];
def shown: if . >= 100 then round else . * 10 | round / 10 end | tostring;
def figure: "\(median | shown) (\(min | shown)-\(max | shown))";
def beside($peer):
  if . then figure, (if $peer then "\(($peer.value | median) / median | shown)x" else "" end)
  else "failed", "" end;

($boards | split(" ")) as $ours
| [split("\n")[] | split("\t") | select(length == 3 and .[2] != "failed")
   | {row: .[0], who: .[1], us: (.[2] | tonumber)}] as $runs
| "| Microseconds: median (range) | Best peer | | \($ours | map("`\(.)` | Ratio") | join(" | ")) |",
  "|---|---|---|\($ours | map("---|---|") | join(""))",
  (reduce $runs[].row as $row ([]; if any(. == $row) then . else . + [$row] end) | .[] as $row
   | ($runs | map(select(.row == $row)) | group_by(.who)
      | map({key: .[0].who, value: map(.us)})) as $all
   | ($all | map(select(.key | IN($ours[], "alone") | not)) | min_by(.value | median)) as $peer
   | [$row, $peer.key // "none", ($peer.value | if . then figure else "" end),
      (($all | from_entries) as $by
       | if $by.alone then ($by.alone | beside($peer)), ($ours[1:][] | "", "")
         else $ours[] | $by[.] | beside($peer) end)]
   | "| \(join(" | ")) |")
