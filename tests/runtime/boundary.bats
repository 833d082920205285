#!/usr/bin/env bats
# shellcheck disable=SC2016
# Faults that runtimes have had at their boundary with an image. The canary is a host directory that must not change.

load runtime

make_canary() {
	CANARY=$(new_dir 1500)
	echo canary >"$CANARY/file"
	CANARY_BEFORE=$(describe_canary)
}

describe_canary() { find "$CANARY" -printf '%p %y %m %U:%G %s %T@\n' | sort; }
assert_canary_untouched() { assert_equal "$(describe_canary)" "$CANARY_BEFORE"; }

drop_dev_mounts() { edit_config 'del(.mounts[] | select(.destination | startswith("/dev")))'; }

# Each path that set-up touches becomes a link to the canary in turn. The start may fail or not.
link_each_path_to_canary() {
	make_canary
	add_mount '{destination: "/bound/file", source: "config.json", options: ["bind"]},
		{destination: "/copied", type: "tmpfs", options: ["tmpcopyup"]}, {destination: "/layered", type: "scratch"}'
	edit_config '.process.cwd = "/work/dir" | .linux.maskedPaths += ["/masked"] | .linux.readonlyPaths += ["/frozen"] |
		.linux.devices = [{path: "/nodes/zero", type: "c", major: 1, minor: 5, uid: 9}]'
	set_script "head -c 99 /copied/file /layered/file $CANARY/file; echo started"

	local path target started=0
	for path in dev dev/null dev/ptmx dev/pts dev/shm dev/fd proc sys bound bound/file copied layered work work/dir \
		masked frozen nodes nodes/zero; do
		for target in "$CANARY" "../../../../../..$CANARY/file" "$CANARY/new/deeper"; do
			rm -rf rootfs/{dev,proc,sys,bound,copied,layered,work,masked,frozen,nodes,var}
			mkdir -p "$(dirname "rootfs/$path")"
			ln -s "$target" "rootfs/$path"
			run oci run "$ID"
			refute grep -qx canary <<<"$output"
			((status != 0)) || started=$((started + 1))
		done
	done
	assert_canary_untouched
	((started > 20))
}

@test "no link in the image leads set-up out of the root (CVE-2021-30465, CVE-2024-45310)" {
	link_each_path_to_canary
}

@test "nor does one without a /dev mount (CVE-2025-24965)" {
	drop_dev_mounts
	link_each_path_to_canary
}

@test "links that stay inside the root work, dangling ones too" {
	ln -s /real/dir rootfs/absolute
	ln -s ../../../elsewhere/file rootfs/etc/relative
	echo bound >file
	add_mount '{destination: "/absolute/file", source: "file", options: ["bind"]},
		{destination: "/etc/relative", source: "file", options: ["bind"]}'
	inside 'cat /real/dir/file /elsewhere/file'
	assert_output $'bound\nbound'
}

@test "under a policy, no link in the image has us create a file in a bound directory" {
	make_canary
	ln -s /data/planted rootfs/etc/hosts
	add_mount '{destination: "/data", source: $canary, options: ["bind"]},
		{destination: "/etc/hosts", source: "config.json", options: ["bind"]}' --arg canary "$CANARY"
	run agent-runc run "$ID"
	assert_refused "a link in the image"
	assert_canary_untouched

	oci run "$ID"
	test -e "$CANARY/planted"
}

@test "under a policy, no link in the image slips the project out from under its guards" {
	project=$(new_dir)
	echo secret >"$project/.env"
	mkdir rootfs/way rootfs/real
	ln -s /way/on rootfs/workspace
	ln -s /real rootfs/way/on
	add_mount '{destination: "/workspace", source: $project, options: ["bind"]}' --arg project "$project"
	set_command cat /real/.env
	prints '' agent-runc run "$ID"

	add_mount '{destination: "/way", type: "tmpfs"}'
	run agent-runc run "$ID"
	assert_refused "a link in the image that a later mount covers"
	prints secret oci run "$ID"
}

@test "masks hold whatever the image has at /dev/null (CVE-2025-31133)" {
	drop_dev_mounts
	echo secret >rootfs/secret
	edit_config '.linux.maskedPaths += ["/secret", "/www"]'
	mkdir -p rootfs/dev
	local check='echo "[$(cat /secret; ls /www)]"; stat -c %t:%T /secret'

	inside "$check"
	assert_output $'[]\n1:3'

	rm rootfs/dev/null
	echo planted >rootfs/dev/null
	inside "$check"
	assert_output $'[]\n1:3'

	ln -sf /proc/sys/kernel/hostname rootfs/dev/null
	inside "$check"
	assert_refused /dev/null

	rm rootfs/dev/null
	edit_config '.linux.maskedPaths = []'
	inside "$check"
	assert_contains secret
}

@test "a terminal is never taken from a file that the image supplies (CVE-2025-52565)" {
	drop_dev_mounts
	mkdir -p rootfs/dev/pts
	mknod rootfs/dev/pts/ptmx c 1 3
	edit_config '.process.terminal = true'
	run oci run "$ID"
	assert_refused devpts
}

@test "a linked /proc or /sys is refused (CVE-2019-19921)" {
	for name in proc sys; do
		rm -rf rootfs/{proc,sys}
		ln -s /tmp "rootfs/$name"
		run oci run "$ID"
		assert_refused "mount /$name" link
	done
}

@test "a mount into /proc is refused, by name or through a link, but for files that only inform (CVE-2019-16884)" {
	mkdir false
	ln -s /proc/self/attr rootfs/innocent
	cp config.json good.json
	for destination in /proc/self/attr /innocent /proc/sys /proc; do
		jq '.mounts += [{destination: $to, source: "false", options: ["bind"]}]' --arg to $destination good.json >config.json
		run oci run "$ID"
		assert_refused "mount $destination"
	done

	echo "1 1" >uptime
	jq '.mounts += [{destination: "/proc/uptime", source: "uptime", options: ["bind"]}]' good.json >config.json
	inside 'cat /proc/uptime'
	assert_output "1 1"
}

@test "a sysctl lands in the kernel though the container has no /proc, and a failed one is fatal (CVE-2025-52881)" {
	mkdir -p rootfs/proc/sys/kernel
	echo planted >rootfs/proc/sys/kernel/msgmax
	edit_config 'del(.mounts[0]) | .linux.sysctl = {"kernel.msgmax": "4321"}'
	start_sleeper
	prints 4321 nsenter --target "$(state_of pid)" --ipc cat /proc/sys/kernel/msgmax
	prints planted cat rootfs/proc/sys/kernel/msgmax

	oci delete --force "$ID"
	edit_config '.linux.sysctl = {"kernel.msgmax": "nonsense"}'
	run oci run "$ID"
	assert_refused kernel.msgmax
}

@test "a process holds its standard streams and the descriptors asked for, and no other (CVE-2024-21626)" {
	local list='ls /proc/$$/fd; :'
	set_script "$list"
	prints $'0\n1\n2' oci run "$ID" 3</ 7</ 200</
	prints $'0\n1\n2\n3' oci run --preserve-fds 1 "$ID" 3</ 4</
	run sh -c 'agent-runc-oci --log file run --preserve-fds 1 "$0" 3<&-' "$ID"
	assert_refused "descriptor 3 is not open"

	start_sleeper
	prints $'0\n1\n2' oci exec "$ID" sh -c "$list" 3</ 7</
}

@test "--preserve-fds may leave gaps, and none of the runtime's descriptors fills them" {
	local list='ls /proc/$$/fd; :' gaps='exec "$@" 3<&- 4<&- 5</dev/null 9</dev/null'
	set_script "$list"
	prints $'0\n1\n2\n5\n9' sh -c "$gaps" - agent-runc-oci --log file run --preserve-fds 7 "$ID"

	set_command sleep 300
	sh -c "$gaps" - agent-runc-oci --log file create --preserve-fds 7 "$ID" </dev/null &>log
	assert_equal "$(find -L "/proc/$(state_of pid)/fd" -mindepth 1 -maxdepth 1 '(' -type d -o -samefile file ')')" ""
	oci start "$ID"
	prints $'0\n1\n2\n5\n9' sh -c "$gaps" - agent-runc-oci exec --preserve-fds 7 "$ID" sh -c "$list"
}

@test "a working directory through a magic link is refused (CVE-2024-21626)" {
	edit_config '.process.cwd = "/proc/self/fd/3"'
	run sh -c 'agent-runc-oci run --preserve-fds 1 "$0" 3</' "$ID"
	assert_refused process.cwd
}

@test "a created container runs a sealed copy, holds no directory, and hides from its neighbours (CVE-2019-5736, CVE-2016-9962)" {
	detached create
	local pid
	pid=$(state_of pid)
	refute test "/proc/$pid/exe" -ef "$(command -v agent-runc)"
	assert_equal "$(find -L "/proc/$pid/fd" -mindepth 1 -maxdepth 1 -type d)" ""

	run oci exec "$ID" readlink -v /proc/1/exe
	assert_failure
	oci delete --force "$ID"
	start_sleeper
	oci exec "$ID" readlink /proc/1/exe
}

@test "the file that a container sees as ours cannot be written even once nothing runs it (CVE-2019-5736)" {
	local append='import os; os.write(os.open("/proc/self/fd/7", os.O_WRONLY | os.O_APPEND), b"x")' runner
	install -D -o tester "$(command -v agent-runc)" own/agent-runc-oci
	make_rootless

	for runner in env as_tester; do
		"$runner" own/agent-runc-oci create "$ID" </dev/null &>/dev/null 3>&- 4>&-
		exec 7<"/proc/$("$runner" own/agent-runc-oci state "$ID" | jq .pid)/exe"
		"$runner" own/agent-runc-oci delete --force "$ID"
		run python3 -c "$append"
		assert_matches "Read-only file system|Operation not permitted"
	done
	cmp own/agent-runc-oci "$(command -v agent-runc)"

	exec 7<own/agent-runc-oci
	python3 -c "$append"
}

@test "the sealed program is the one that was started, also where that is bound over another file" {
	install -D /bin/false bound/agent-runc-oci
	mount --bind "$(command -v agent-runc)" bound/agent-runc-oci
	set_script 'echo started'
	run bound/agent-runc-oci run "$ID"
	umount bound/agent-runc-oci
	assert_output started
}

@test "run and exec set the user and all five capability sets exactly (CVE-2022-29162)" {
	edit_config '.process.user = {uid: 1000, gid: 1001, additionalGids: [5, 6]} | .process.capabilities = {
		bounding: ["CAP_CHOWN", "CAP_KILL", "CAP_FOWNER"], permitted: ["CAP_CHOWN", "CAP_KILL"], effective: ["CAP_KILL"],
		inheritable: ["CAP_CHOWN", "CAP_KILL"], ambient: ["CAP_KILL"]}'
	local show='echo $(grep -E "^(Uid|Gid|Groups|Cap)" /proc/self/status | sed "s/\t00*/ 0/")'
	local expected='Uid: 1000 1000 1000 1000 Gid: 1001 1001 1001 1001 Groups: 5 6 CapInh: 021 CapPrm: 020 CapEff: 020 CapBnd: 029 CapAmb: 020'
	inside "$show"
	assert_output "$expected"
	start_sleeper
	prints "$expected" oci exec "$ID" sh -c "$show"
	oci delete --force "$ID"

	edit_config '.process.user = {uid: 0, gid: 0} | del(.process.capabilities)'
	set_command grep -c '^Cap.*0000000000000000' /proc/self/status
	prints 5 setpriv --inh-caps +kill --ambient-caps +kill agent-runc-oci run "$ID"
}

@test "a number is never a name, and a bad id is never root (CVE-2016-3697)" {
	echo '1000:x:0:0::/root:/bin/sh' >>rootfs/etc/passwd
	start_sleeper
	prints 1000 oci exec --user 1000 "$ID" id -u
	for user in root -1 4294967295 4294967296 1000x; do
		run oci exec --user "$user" "$ID" id -u
		assert_refused
	done
}

@test "devices start from deny" {
	grant CAP_MKNOD
	local script='mknod /dev/tun c 10 200 && exec 3<>/dev/tun'
	inside "$script"
	assert_refused "not permitted"
	edit_config '.linux.resources.devices = [{allow: true, type: "c", major: 10, minor: 200, access: "rw"}]'
	inside "$script"
	assert_success
}

@test "read-only paths are recursive and keep nosuid and nodev, and no other mount is writable (CVE-2023-25809)" {
	edit_config '.root.readonly = true | .linux.readonlyPaths += ["/data"]'
	add_mount '{destination: "/data", type: "tmpfs", options: ["nosuid", "nodev"]}, {destination: "/data/sub", type: "tmpfs"},
		{destination: "/sys/fs/cgroup", type: "cgroup", options: ["ro"]}'
	inside 'awk "{ top[\$5] = \$6 } END { for (at in top) if (top[at] ~ /^rw/ || at == \"/data\") print at, top[at] }" /proc/self/mountinfo | sort'
	assert_equal "$(cut -d' ' -f1 <<<"$output" | xargs)" "/data /dev /dev/mqueue /dev/pts /dev/shm /proc"
	assert_line "/data ro,nosuid,nodev,relatime"
}

@test "oversized and NUL- or comma-bearing values are refused, not split (CVE-2021-43784)" {
	cp config.json good.json
	# shellcheck disable=SC2034
	local -A faults=(
		['.mounts += [{destination: "/a\u0000b", type: "tmpfs"}]']='mounts[6].destination'
		['.mounts += [{destination: "/a", type: "tmpfs", options: ["mode=755,size=1m"]}]']='mount /a'
		['.mounts += [{destination: "/a", source: ("/x" * 40000), options: ["bind"]}]']='mount /a'
		['.mounts += [{destination: ("/x" * 40000), type: "tmpfs"}]']='mount /x'
		['.hostname = "x" * 70000']=hostname
	)
	assert_each_refused faults

	mkdir 'odd,upperdir=:name'
	echo found >'odd,upperdir=:name/file'
	jq '.mounts += [{destination: "/a", type: "scratch", source: "\(env.PWD)/odd,upperdir=:name"}]' good.json >config.json
	inside 'cat /a/file'
	assert_output found
}

@test "an /etc/passwd that is a FIFO or an endless device does not stall the start" {
	rm rootfs/etc/passwd
	mkfifo rootfs/etc/passwd
	set_script 'echo $HOME'
	prints / timeout 20 agent-runc-oci run "$ID"
	ln -sf /dev/zero rootfs/etc/passwd
	prints / timeout 20 agent-runc-oci run "$ID"
}

@test "an /etc/passwd that leads into /proc is not read with the runtime's privilege" {
	set_script 'echo $HOME'
	ln -sf /proc/self/environ rootfs/etc/passwd
	prints / env -i 'A=a:x:0:0::/from-the-host:' "$(command -v agent-runc-oci)" run "$ID"
	rm rootfs/etc/passwd
	echo 'A=a:x:0:0::/from-the-image:' >rootfs/etc/passwd
	prints /from-the-image oci run "$ID"
}

@test "a process has its own session, so the caller's terminal is not its own (CVE-2017-5226)" {
	set_script 'cut -d" " -f6,7 /proc/$$/stat; echo >/dev/tty'
	run on_terminal -- agent-runc-oci run "$ID"
	assert_line "1 0"
	assert_failure
}

@test "a state directory that another user owns or can write is refused" {
	install -d -o 1500 foreign
	install -d -m 777 open
	run oci --root "$BUNDLE/foreign" run "$ID"
	assert_refused "belongs to user 1500"
	run oci --root "$BUNDLE/open" run "$ID"
	assert_refused "other users can write"
	oci --root "$BUNDLE/own" run "$ID"
}
