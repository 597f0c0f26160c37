#!/bin/sh
# Two argon atoms, for 20 steps.
set -eu
printf '%s\n' '[defaults]' '1 2' '[atomtypes]' 'AR 40 0 A 0.34 1' '[moleculetype]' 'AR 1' '[atoms]' '1 AR 1 AR AR 1 0' \
    '[system]' argon '[molecules]' 'AR 2' >topol.top
printf 'argon\n2\n' >conf.gro
printf '%5dAR      AR%5d%8.3f   1.000   1.000\n' 1 1 1 2 2 1.3 >>conf.gro
echo '4 4 4' >>conf.gro
echo 'nsteps = 20' >grompp.mdp
"$1" -nobackup grompp -maxwarn 5
"$1" -nobackup mdrun -nt 1
echo "result=$(sed -n 3p confout.gro)"
