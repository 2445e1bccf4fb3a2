# Draws whole-runs.svg from whole_runs.csv, which examples/whole_runs.sh writes.
set terminal svg size 900,400 font "sans,13" background "white"
set output "whole-runs.svg"
set datafile separator ","
set style data histograms
set style histogram clustered gap 1
set style fill solid noborder
set border 3
set tics nomirror
set xtics rotate by -30
set grid ytics
set logscale y
set yrange [0.03:40]
set ylabel "seconds of set-up and solves"
set key above
set rmargin 9
variants = "aijcusparse aijkokkos cores sptc-on-cores sptc"
titles = "aijcusparse aijkokkos 'aij, all cores' 'sptc, all cores' 'sptc, one rank'"
colours = "#555555 #999999 #cccccc #7fb0de #1b5e9e"
plot for [i=1:5] "< grep ,".word(variants, i).", whole_runs.csv" using 4:xtic(1) \
  title word(titles, i) linecolor rgb word(colours, i)
