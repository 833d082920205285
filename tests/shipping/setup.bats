#!/usr/bin/env bats
# "agent-runc setup", judged by the engines that read its files.

load ../engines/engines

DROP_IN=/etc/containers/containers.conf.d/10-agent-runc.conf
NAMES='agent-runc agent-runc-compat agent-runc-lockdown agent-runc-oci'
CRI='plugins."io.containerd.grpc.v1.cri"'
BOM=$'\xef\xbb\xbf'

setup() {
	cd "$(new_dir)" || return
}

teardown() { rm -rf /etc/{agent-runc,containerd,crio,docker} /usr/local/bin/agent-runc-build; }

# round_trip ENGINE TEXT: leaves the edited text in the file `edited`.
round_trip() {
	printf '%s' "$2" | tee before >file
	agent-runc setup "$1" --file file --print >printed
	cmp file before
	agent-runc setup "$1" --file file
	cp file edited
	cmp edited printed
	run -0 agent-runc setup "$1" --file file
	assert_line "$PWD/file is up to date."
	agent-runc setup "$1" --file file --undo
	cmp file before
}

containerd_handlers() {
	containerd --config "$1" config dump | toml '.plugins["io.containerd.grpc.v1.cri"].containerd.runtimes'
}

@test "make install leaves what setup podman would write, and undoing it unregisters the runtime" {
	start_engine podman
	prints "$DROP_IN is up to date." agent-runc setup podman
	agent-runc setup podman --undo
	run ! engine run --rm --runtime agent-runc "$IMAGE" true
	(umask 077 && agent-runc setup podman)
	prints 644 stat -c %a "$DROP_IN"
	prints '/tmp /var/tmp /run /root' writable engine run --rm --runtime agent-runc "$IMAGE"
}

@test "Podman's default runtime is not taken away" {
	mkdir containers.conf.d
	local file=containers.conf.d/ours.conf
	printf '%s\n' '[engine]' 'runtime = "agent-runc"' >containers.conf
	run -0 agent-runc setup podman --file $file --undo
	agent-runc setup podman --file $file
	run agent-runc setup podman --file $file --undo
	assert_refused 'agent-runc is the default runtime'
	echo 'engine.runtime = "crun"' >containers.conf.d/later.conf
	agent-runc setup podman --file $file --undo
	[[ ! -e $file ]]
}

@test "the administrator's own runtime_supports lists hold" {
	start_engine podman
	logs_json() {
		engine run --detach --runtime runc --name "$1" "$IMAGE" sleep 1000 3>&- 4>&-
		grep -qzxF -- --log-format=json "/proc/$(engine inspect --format '{{.State.ConmonPid}}' "$1")/cmdline"
	}
	logs_json by-default
	echo 'runtime_supports_json = ["other"]' >>/etc/containers/containers.conf
	refute logs_json by-choice
	prints running engine inspect --format '{{.State.Status}}' by-choice
	engine rm --all --force --time 0
}

@test "an ordinary user registers it with their own Podman, and is sent to root for containerd" {
	start_engine podman-rootless
	agent-runc setup podman --undo
	run ! engine run --rm --runtime agent-runc "$IMAGE" true
	as_tester agent-runc setup podman
	assert_no_capabilities engine run --rm --runtime agent-runc "$IMAGE"
	agent-runc setup podman

	run as_tester agent-runc setup containerd
	assert_refused /etc/containerd 'as root'
}

@test "daemon.json keeps every other byte, however it was saved" {
	for text in '{}' $'{\n\t"debug": true,\n\t"mtu": 1400\n}\n' '{"runtimes":{}}' \
		"$BOM"$'{\r\n    "runtimes": {\r\n        "é": {"path": "/x"}\r\n    } ,"mtu":1\r\n}' \
		'{"runtimes": {"agent-runc": {"path": "/mine", "runtimeArgs": ["--memory=1G"]}}}'; do
		round_trip docker "$text"
		prints "$NAMES" jq -r '[.runtimes | keys[] | select(startswith("agent"))] | join(" ")' edited
		jq -e --slurpfile old before 'contains($old[0])' edited
		[[ $text != *$'\r'* ]] || prints 1 grep -cv $'\r$' edited
	done
}

@test "undo finds our entries in a daemon.json that has been rewritten since" {
	agent-runc setup docker --file file
	jq --sort-keys '.runtimes += {aa: {path: "a"}, "agent-runc-d": {path: "d"}} | .mtu = 1' file >rewritten
	agent-runc setup docker --file rewritten --undo
	prints '{"mtu":1,"runtimes":{"aa":{"path":"a"},"agent-runc-d":{"path":"d"}}}' jq -c . rewritten
}

@test "a file that setup made is removed by undo" {
	for engine in podman docker containerd crio; do
		agent-runc setup "$engine" --file "made/$engine"
		prints "Removed $PWD/made/$engine." bash -c "agent-runc setup $engine --file made/$engine --undo | head -1"
		run -0 agent-runc setup "$engine" --file "made/$engine" --undo
		assert_contains 'nothing to undo'
	done
	rmdir made
}

@test "a drop-in that an editor has saved with a byte order mark and CRLF is still ours" {
	agent-runc setup podman --file file
	sed -i "1s/^/$BOM/; s/\$/\r/" file
	prints "$PWD/file is up to date." agent-runc setup podman --file file
	agent-runc setup podman --file file --undo
	[[ ! -e file ]]
}

@test "a linked file stays linked, with its owner and mode" {
	echo '{}' >real
	chown tester:tester real
	chmod 640 real
	ln -s real link
	agent-runc setup docker --file link
	grep -q agent-runc real
	prints 'tester tester 640' stat -c '%U %G %a' real
	prints real readlink link
}

@test "a file keeps its extended attributes, and gains none from its directory" {
	attributes() { getfattr --dump --match=- --encoding=hex "$1"; }
	echo '{}' | tee marked >plain
	setfacl --modify user:tester:r marked
	setfattr --name user.note --value mine marked
	setfacl --default --modify user:tester:rw .
	attributes marked >before
	prints 2 grep -c -e posix_acl -e user.note before
	for file in marked plain; do agent-runc setup docker --file $file; done
	attributes marked | cmp - before
	prints '' attributes plain
}

@test "a file is on the disk before it replaces the old one, which any failure leaves whole" {
	mkdir etc
	echo '{}' >etc/file
	setfattr --name user.note --value mine etc/file
	for call in fchown fsetxattr fchmod fsync /^rename; do
		run strace --output=/dev/null --inject="$call:error=EIO" agent-runc setup docker --file etc/file
		assert_refused "write $PWD/etc/file"
		prints '{}' cat etc/*
	done
	strace --output=calls --trace=fsync,/^rename agent-runc setup docker --file etc/file
	prints $'fsync\nrename\nfsync' grep -oE '^(fsync|rename)' calls
}

@test "undo through a link takes our settings out of a file that holds nothing else" {
	ln -s real link
	for engine in docker podman crio; do
		: >real
		agent-runc setup "$engine" --file link
		grep -q agent-runc real
		agent-runc setup "$engine" --file link --undo
		prints real readlink link
		[[ $(<real) != *agent-runc* ]]
	done
}

@test "an operator's own block with our name on it is not taken for ours" {
	round_trip containerd $'version = 2\n# BEGIN agent-runc\noom_score = -9\n# END agent-runc\n'
	grep -q oom_score edited
}

@test "a file that cannot be edited safely is refused, and left alone" {
	refuses() {
		printf '%b' "$2" | tee before >file
		run agent-runc setup "$1" --file file "${@:4}"
		assert_refused "$PWD/file" "$3"
		cmp before file
	}
	refuses docker '{\n"a": 1,\n}' 'line'
	refuses docker '{"runtimes": []}' 'must be an object'
	refuses docker '\xff\xfe{\0}\0' UTF-8
	refuses docker '{"default-runtime": "agent-runc", "runtimes": {"agent-runc": {"path": "agent-runc"}}}' default --undo
	refuses containerd 'version = 9' 'version 9'
	refuses containerd 'version = 2\nroot = "/srv' 'line 2'
	refuses containerd '[plugins.cri]\ncontainerd = { snapshotter = "native" }' braces
	refuses containerd '[plugins.cri.containerd]\ndefault_runtime_name = "agent-runc"' default --undo
	refuses containerd '\n# BEGIN agent-runc: "agent-runc setup"\n[mine]' 'END agent-runc'
	refuses podman '[engine.runtimes]\nmine = ["/mine"]' drop-in
	run agent-runc setup docker --file ''
	assert_refused 'expected a file'
	run agent-runc setup lxc
	assert_refused podman crio
}

@test "Docker runs an operator's profile once it has a link" {
	mkdir -p /etc/agent-runc/profiles
	echo '{"env": ["FROM=profile"]}' >/etc/agent-runc/profiles/build.json
	run -0 agent-runc setup docker
	assert_contains 'ln -s agent-runc /usr/local/bin/agent-runc-build'
	ln -s agent-runc /usr/local/bin/agent-runc-build
	start_engine docker
	prints profile engine run --rm --runtime agent-runc-build "$IMAGE" sh -c 'echo $FROM'
}

@test "containerd gets the handlers, and keeps runc and its other settings" {
	for text in '' 'root = "/srv/c" # no version, no newline' \
		"$BOM"$'# mine\r\nversion = 2\r\nroot = "/srv/c"\r\n[plugins]\r\n' \
		$'version = 2\nnote = """\nversion = 3\n"""\n# [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]\n'; do
		round_trip containerd "$text"
		containerd_handlers edited >handlers
		prints "$NAMES runc" jq -r 'keys | join(" ")' handlers
		prints /usr/local/bin/agent-runc-oci jq -r '.["agent-runc-oci"].options.BinaryName' handlers
		[[ $text != *root* ]] || containerd --config edited config dump | grep -x 'root = "/srv/c"'
	done
}

@test "containerd's handlers follow the default one's cgroup driver" {
	for systemd in true false; do
		round_trip containerd "$(containerd config default | sed "s/SystemdCgroup = .*/SystemdCgroup = $systemd/")"
		containerd_handlers edited >handlers
		prints "$systemd" jq '.["agent-runc"].options.SystemdCgroup == true' handlers
	done
}

@test "containerd's handlers go where its imports do not hide them, and undo finds them there" {
	mkdir conf.d
	printf '%s\n' 'version = 2' "imports = [ # more" "  '$PWD/conf.d/*.toml'," ']' >config.toml
	agent-runc setup containerd --file config.toml
	grep -q BinaryName config.toml

	printf '%s\n' "[$CRI]" 'sandbox_image = "early"' >conf.d/1.toml
	printf '%s\n' 'imports = ["../nested"]' '[debug]' >conf.d/2.toml
	printf '%s\n' "[$CRI.containerd.runtimes.runc]" 'runtime_type = "io.containerd.runc.v2"' \
		'options = { SystemdCgroup = true }' | tee nested >before
	prints runc jq -r 'keys | join(" ")' <(containerd_handlers config.toml)

	run -0 agent-runc setup containerd --file config.toml
	assert_contains "in $PWD/nested."
	refute grep -q BinaryName config.toml
	containerd_handlers config.toml >handlers
	prints "$NAMES runc" jq -r 'keys | join(" ")' handlers
	prints true jq 'all(.options.SystemdCgroup)' handlers

	printf '%s\n' 'imports = ["config.toml", "final"]' | cat - nested >new && mv new nested
	echo "[$CRI]" >final
	run agent-runc setup containerd --file config.toml
	assert_refused "$PWD/final" SystemdCgroup
	agent-runc setup containerd --file config.toml --undo
	tail -n +2 nested | cmp - before
}

@test "a default handler that an import names is not taken away" {
	printf '%s\n' 'version = 3' 'imports = ["extra"]' >config.toml
	printf '%s\n' '[plugins."io.containerd.cri.v1.runtime".containerd]' 'default_runtime_name = "agent-runc"' >extra
	agent-runc setup containerd --file config.toml
	grep -q BinaryName config.toml
	run agent-runc setup containerd --file config.toml --undo
	assert_refused default
	: >extra
	agent-runc setup containerd --file config.toml --undo
}

@test "making ours containerd's default changes nothing that setup writes" {
	for settings in "$(containerd config default | sed 's/SystemdCgroup = .*/SystemdCgroup = true/')" \
		$'version = 2\n[plugins."io.containerd.grpc.v1.cri".containerd]\ndefault_runtime_name = "runc"'; do
		echo "$settings" >file
		agent-runc setup containerd --file file
		sed -i 's/default_runtime_name = "runc"/default_runtime_name = "agent-runc"/' file
		grep -q 'default_runtime_name = "agent-runc"' file
		prints "$PWD/file is up to date." agent-runc setup containerd --file file
	done
}

@test "what is written after our block survives both setup and undo" {
	printf 'version = 2' >file
	agent-runc setup containerd --file file
	echo '[debug]' >>file
	ln -s agent-runc /usr/local/bin/agent-runc-build
	agent-runc setup containerd --file file
	containerd_handlers file | jq -e '.["agent-runc-build"]'
	agent-runc setup containerd --file file --undo
	prints $'version = 2\n[debug]' cat file
}

# Neither containerd 2 nor CRI-O is packaged here, so only the form of their files is checked.
@test "containerd 2 gets its own name for the plugin" {
	for version in 3 4; do
		round_trip containerd "version = $version"
		toml -e '.plugins["io.containerd.cri.v1.runtime"].containerd.runtimes["agent-runc"].options.BinaryName' <edited
	done
}

@test "CRI-O gets a drop-in, with the conmon that its other handlers use" {
	mkdir -p /etc/crio/crio.conf.d
	printf '[crio.runtime.runtimes.crun]\nmonitor_path = "/usr/libexec/crio/conmon"\n' >/etc/crio/crio.conf.d/10-crio.conf
	agent-runc setup crio
	toml . </etc/crio/crio.conf.d/10-agent-runc.conf >parsed
	prints "$NAMES" jq -r '.crio.runtime.runtimes | keys | join(" ")' parsed
	prints '/usr/local/bin/agent-runc oci /run/agent-runc /usr/libexec/crio/conmon' \
		jq -r '.crio.runtime.runtimes["agent-runc"] | join(" ")' parsed
}
