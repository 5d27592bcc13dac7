# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Draws sizes.tsv, whose columns are bytes, and then each contender's time.
set terminal svg size 640, 380 background "white"
set output "sizes.svg"
set title "Tagged ping-pong on two nodes"
set xlabel "bytes"
set ylabel "half a round trip, microseconds"
set logscale xy
set key top left autotitle columnhead
set datafile separator tab
plot for [column = 2:*] "sizes.tsv" using 1:column with linespoints
