# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Draws barriers.tsv, whose columns are side, delay, barriers, and a step's time, waiting and sending.
set terminal svg size 640, 380 background "white"
set output "barriers.svg"
set title "A Jacobi step on two nodes"
set xlabel "side of the grid"
set ylabel "microseconds"
set logscale x 2
set logscale y
set key top left
plot for [kind in "blocking hidden none"] "< grep -P '\\t0\\t" . kind . "' barriers.tsv" \
	using 1:4 with linespoints title "barriers: " . kind
