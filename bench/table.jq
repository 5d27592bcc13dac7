# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Turns lines of section, row, contender, microseconds and busy cores into Markdown tables.
# With $plot, it gives the tagged ping-pong's times by size instead.

def median: sort | .[length / 2 | floor];
def shown: if . >= 100 then round else . * 10 | round / 10 end | tostring;
def time: map(.us) | median;
def spread: map(.us) | ((max - min) / median * 50 | round);
def cpu: map(.cores // empty) | if length > 0 then median | shown else "" end;
def figure: "\(time | shown) ±\(spread)%", cpu;
def in_order(key): . as $all | reduce .[] as $run ([]; ($run | key) as $key | if any(. == $key) then . else . + [$key] end)
  | .[] as $key | $all | map(select(key == $key));

($boards | split(" ")) as $ours
| def best_peer: map(select(.who | IN($ours[], "alone") | not)) | group_by(.who) | min_by(time);
  def board($name): map(select(.who == $name or (.who == "alone" and $name == $ours[0])));
  def cells: best_peer as $peer
    | .[0].row, $peer[0].who // "failed", ($peer | if . then figure else "", "" end),
      (board($ours[]) | if length == 0 then "", "", ""
       else figure, (if $peer then "**\(($peer | time) / time | shown)x**" else "" end) end);
  def bytes: capture("(?<n>[0-9]+) (?<unit>B|KiB|MiB)$") | (.n | tonumber) * {B: 1, KiB: 1024, MiB: 1048576}[.unit];

[split("\n")[] | split("\t") | select(length == 5)
 | {section: .[0], row: .[1], who: .[2], us: (.[3] | tonumber), cores: (.[4] | tonumber? // null)}]
| if $plot != "" then
    (["bytes", "best peer"] + $ours | @tsv),
    (map(select(.row | test("^msg.h ping-pong, .*B$"))) | in_order(.row)
     | [(.[0].row | bytes), (best_peer, board($ours[]) | if length > 0 then time else "" end)] | @tsv)
  else
    in_order(.section)
    | "### \(.[0].section)\n",
      "| | Best peer | µs | Cores | \($ours | map("`\(.)`, µs | Cores | Ratio") | join(" | ")) |",
      "|---|---|---|---|\($ours | map("---|---|---|") | join(""))",
      (in_order(.row) | "| \([cells] | join(" | ")) |"), ""
  end
