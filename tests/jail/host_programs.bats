# What a sandbox leaves in a directory on the user's PATH is never run on the host.
# shellcheck disable=SC2016
load ../review/review

setup() {
	enter_new_project
	put file old
	review 'echo new >file'
	in_jail 'mkdir -p .venv/bin
		for name in diff id ssh-keygen podman docker ps newuidmap; do
			printf "#!/bin/sh\necho $name >>$HOME/ran\n" >".venv/bin/$name"
		done
		chmod +x .venv/bin/*'
	USER_ENV+=("PATH=$PROJECT/.venv/bin:$PATH")
}

# The control shows that a program which searches PATH does run the planted one.
assert_nothing_ran() {
	prints '' find "$H" -maxdepth 1 -name ran -exec cat {} +
	user id
	prints id cat "$H/ran"
}

@test "sandbox diff runs no planted diff" {
	run sandbox diff work
	assert_nothing_ran
	assert_line +new
}

@test "sandbox ssh-config runs no planted ssh-keygen or id" {
	run sandbox ssh-config work
	assert_nothing_ran
	assert_line '  User "tester"'
}

@test "jail --image runs no planted engine, and the engine gets no PATH with the project on it" {
	printf '#!/bin/sh\nid -un; echo "$PATH"\n' | install -D /dev/stdin /usr/local/sbin/podman
	run jail --image none true
	rm /usr/local/sbin/podman
	assert_nothing_ran
	assert_line tester
	refute_contains "$PROJECT"
}
