#!/usr/bin/env bats
# isolation=vm, in two boots. `make check-vm` runs the rest, which is in vm/.
# shellcheck disable=SC2016,SC2154

load vm

@test "the guest has its own kernel, and the jail's streams, files and network" {
	user git init -q
	put .env TOKEN=1
	put sub/guest.sh '
		echo "$(uname -r) $(id -u) $PWD $GIVEN $1"
		cat >copy
		echo "masked=$(cat ../.env)"
		git config branch.main.merge refs/heads/main
		touch ready
		until [ -e replaced ]; do sleep .2; done
		echo "replaced=$(cat ../.env)"
		echo changed >/usr/bin/made-inside
		echo held >../.git/hooks/pre-commit && cat ../.git/hooks/pre-commit
		for host in allowed.test other.test 198.51.100.2; do
			busybox wget -qO- "http://$host/" 2>/dev/null || echo "no $host"
		done
		busybox cat copy >&2
		exit 7'
	head -c 300000 /dev/urandom >"$H/input"
	cd sub

	# As an editor saves.
	replace() {
		eventually test -e ready && put ../new TOKEN=2 && mv ../new ../.env
		touch replaced
	}
	start replace

	status=0
	jail --project .. --env GIVEN=value --allow allowed.test busybox sh guest.sh 'two words' \
		<"$H/input" >"$H/output" 2>"$H/error" || status=$?
	output=$(<"$H/output")
	assert_status 7
	assert_output "${KERNEL##*/vmlinuz-} 0 $PWD value two words
masked=
replaced=
held
outside
no other.test
no 198.51.100.2"

	cmp "$H/input" copy
	prints refs/heads/main user git config branch.main.merge
	prints tester:tester stat -c %U:%G copy
	prints 'http allowed.test /' grep -v '^dns allowed.test' "$OUTSIDE_LOG"
	refute test -e /usr/bin/made-inside -o -e ../.git/hooks/pre-commit
	head -n 2 "$H/error" | grep -q 'software emulation.* no hardware boundary'
	head -n 2 "$H/error" | grep -q 'masked.*: .env$'
	tail -n +3 "$H/error" | cmp -n 300000 - "$H/input"
	refute qemu_pid
}

@test "on a terminal the guest follows its size and Ctrl-C, and its edits can wait for review" {
	put file before
	put wait 'echo after >file; trap "stty size" WINCH; stty size; while :; do sleep 20 & wait; done'
	run on_terminal 'expect:24 80' resize:30x100 'expect:30 100' 'send:\x03' -- \
		"${USER_ENV[@]}" agent-jail --review --name held busybox sh wait
	assert_status 130
	prints before cat file
	user agent-runc sandbox apply held
	prints after cat file
}

@test "a guest that cannot be made is an error, never a plain jail" {
	run jail --vm-kernel /no/such/kernel touch ran
	assert_refused /no/such/kernel vm-kernel
	assert_status 125

	run jail --memory 64M touch ran
	assert_refused 'at least 256M'

	run jail --image any touch ran
	assert_refused isolation=vm --image

	local root
	root=$(new_dir tester)
	put "$root/boot/vmlinuz-1" 'no kernel'
	run jail --vm-kernel "$root/boot/vmlinuz-1" touch ran
	assert_refused 'needs its modules'

	put "$root/lib/modules/1/modules.dep" ''
	run jail --vm-kernel "$root/boot/vmlinuz-1" touch ran
	assert_refused 'no x86 Linux kernel'
	refute test -e ran
}

teardown() { rm -f /usr/local/bin/mkfs.ext4; }

# refuses PART OPTION...
refuses() {
	run -125 jail "${@:2}" true
	assert_refused "could change $1"
}

@test "no part of a guest may lie where the sandbox can write, or be reached through a link there" {
	local root release=${KERNEL##*/vmlinuz-} real=${KERNEL%/boot/*}
	root=$(new_dir tester)
	local image=$root/boot/vmlinuz-$release modules=$root/lib/modules/$release

	link "$KERNEL" kernel
	link "$PROJECT/kernel" "$root/indirect"
	refuses "$PROJECT/kernel" --vm-kernel kernel
	refuses "$root/indirect" --vm-kernel "$root/indirect"

	user install -D "$KERNEL" "$image"
	link "$real/lib" lib
	link "$PROJECT/lib" "$root/lib"
	refuses "$image" --vm-kernel "$image" --rw "$root/boot"
	refuses "$modules" --vm-kernel "$image"

	rm "$root/lib"
	user cp -rs "$real/lib" "$root"
	refuses "$modules" --vm-kernel "$image" --rw "$modules/kernel/fs"
	user cp "$modules/kernel/fs/9p/9p.ko" .
	user ln -sf "$PROJECT/9p.ko" "$modules/kernel/fs/9p"
	refuses "$modules/kernel/fs/9p/9p.ko" --vm-kernel "$image"

	put_program mkfs 'touch ran'
	ln -s "$PROJECT/mkfs" /usr/local/bin/mkfs.ext4
	refuses /usr/local/bin/mkfs.ext4
	refute test -e ran
}

@test "a dry run tells of the guest, and makes none" {
	run -0 jail --dry-run --memory 512M --cpus 1 true
	assert_contains 'a guest with at most 1 CPU, 512M of memory'
}

@test "a dry run lists every mount that QEMU's jail has" {
	local planned
	planned=$(jail --dry-run --format json true | jq -r '.config.mounts[].destination | select(startswith("/.vm/"))' |
		sort | xargs)
	prints "$planned" jail sh -c 'echo /.vm/*'
}

@test "under an engine it is refused" {
	make_bundle true
	run agent-runc --isolation vm run "$ID"
	assert_refused isolation=vm 'agent-runc jail'
	agent-runc --isolation namespaces run "$ID"
}
