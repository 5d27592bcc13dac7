#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# oshrun's flags. Arguments pick tests.
# shellcheck disable=SC2317,SC2016 # tests are called by name, and ranks expand their own variables

# shellcheck source=/dev/null
. "$(dirname "$0")/../lib/jobs.sh"
hosts_enter "$0" "$@"

PATH=$NICAM_BUILD/lib/nicam/bin:$PATH
STEPS=$NICAM_BUILD/selftests/mpirun/steps

test_every_spelling_of_the_count_works() {
	for flag in '-np 3' '-n 3' --np=3 '-N 3' '--mca a b --oversubscribe --map-by core -c 3'; do
		read -ra words <<<"$flag"
		[[ $(oshrun "${words[@]}" "$STEPS" 3 1 shmem_init | grep -c '^done') == 3 ]]
	done
}

test_nodes_are_made_on_request() {
	oshrun -np 2 --nodes 2 "$STEPS" 2 2 shmem_init | grep '^done'
}

test_variables_and_directory_reach_a_program_found_there() {
	mkdir there
	printf '#!/bin/sh\necho "$A,$B,${PWD##*/},$1"\n' >there/program
	chmod +x there/program
	[[ $(oshrun -np 1 -x 'A=a b' -genv B c -wdir there program -np) == 'a b,c,there,-np' ]]
}

test_hosts_and_several_programs_go_to_mpirun_unchanged() {
	export NICAM_MPIRUN='printf %s,'
	[[ $(oshrun -np 2 --hostfile='a b' program) == '-np,2,--hostfile=a b,program,' ]]
	[[ $(oshrun -np 1 a : -np 1 b) == '-np,1,a,:,-np,1,b,' ]]
}

test_bad_usage_is_explained() {
	fails_with 2 'no option --bogus' oshrun --bogus true
	fails_with 2 'name a program' oshrun -np 2
	fails_with 2 '-np needs' oshrun -np
	NICAM_MPIRUN=absent fails_with 2 'no absent.*NICAM_MPIRUN' oshrun --host node0 true
}

tap_main "$@"
