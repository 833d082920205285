# The agent defaults, and what they refuse.
# shellcheck disable=SC2016,SC2153,SC2154

load policy

@test "under oci the config is untouched, and a policy key is an error" {
	edit_config '.agentRunc = {firewall: true} | .annotations = {"agent-runc.nonsense": "1"}'
	RUNTIME=agent-runc-oci plan_gives '[[],null,null]' '[.changes, .config.agentRunc, .config.root.readonly]'
	RUNTIME=agent-runc-oci refuses 'enforces no policy' --memory 1G
}

@test "what a bundle brings under agentRunc is dropped" {
	edit_config '.agentRunc = {nested: true, init: true, capabilities: ["CAP_KILL"]}'
	plan_gives '[null,null,null]' '.config.agentRunc | [.nested, .init, .capabilities]'
}

@test "explain writes nothing" {
	use_project
	before=$(find "$HOME" "$PROJECT" "$BUNDLE" | sort)
	agent-runc explain
	assert_equal "$(find "$HOME" "$PROJECT" "$BUNDLE" | sort)" "$before"
}

@test "the root and /dev are read-only, with capped scratch space that the user owns" {
	edit_config '.process.user = {uid: 7, gid: 8} | .process.env += ["HOME=/home/u"]'
	plan_gives '[true,true]' '[.config.root.readonly, (at("/dev") | read_only)]'
	plan_gives '/home/u /run /tmp /var/tmp' scratch
	plan_gives '["nosuid","nodev","mode=700","uid=7","gid=8","size=2097152","nr_inodes=1536"]' 'at("/home/u").options' --scratch-size 2M
}

@test "scratch space leaves the user's mounts alone, and lies below those inside it" {
	add_bind "$PROJECT" /var
	add_bind "$PROJECT" /tmp/inner
	plan_gives '/root /run /tmp' scratch
	plan_gives true '[.config.mounts[].destination] | index("/tmp") < index("/tmp/inner")'
}

@test "an image cannot make a system directory writable by calling it the home" {
	ln -s /etc rootfs/linked
	for home in / /usr/lib /etc/../bin /proc/sys relative /linked /etc/passwd; do
		edit_config '.process.env = ["HOME=" + $home]' --arg home "$home"
		plan_gives '["/run /run/home /tmp /var/tmp",["HOME=/run/home"]]' '[scratch, .config.process.env]'
	done
}

@test "nor by a link in place of /tmp" {
	rm -r rootfs/tmp
	ln -s /bin rootfs/tmp
	plan_gives '/root /run /var/tmp' scratch
}

@test "an engine's tmpfs keeps the limits that it has on bytes and files, and gets those that it lacks" {
	local -A caps=(
		[mode=700]='1073741824 263168' [size=0]='1073741824 263168' [size=4m]='4194304 2048'
		[size=4096k,nr_inodes=0]='4194304 2048' [size=4m,nr_inodes=9]='4m 9' [nr_inodes=9]='1073741824 9'
	)
	for options in "${!caps[@]}"; do
		edit_config '.mounts += [{type: "tmpfs", destination: "/a", options: ($options / ",")}]' --arg options "$options"
		plan_gives "${caps[$options]}" 'at("/a").options | map(. / "=" | {(.[0]): .[1]}) | add | .size + " " + .nr_inodes'
		drop_last_mount
	done
}

@test "empty files cannot fill memory through scratch space or an ephemeral root" {
	set_script 'cd /tmp; seq 2000 | xargs touch 2>/dev/null; ls | wc -l'
	for root in read-only ephemeral; do
		prints 2000 agent-runc --root $root run "$ID"
		run agent-runc --root $root --scratch-size 1M run "$ID"
		assert_matches '^12[0-9][0-9]'
	done
}

@test "a root on a read-only mount gets scratch space wherever it has the directory" {
	rm -rf rootfs/var/tmp rootfs/root
	mkdir -p rootfs/run
	mount --bind -o ro rootfs rootfs
	set_script 'touch /tmp/file ~/file && echo ~'
	prints /run/home agent-runc run "$ID"
}

@test "a volume at / gets its mount points, and is then read-only with all that is mounted in it" {
	volume=$(new_dir)
	cp -a rootfs/bin "$volume"
	mount --mkdir -t tmpfs tmpfs "$volume/sub"
	edit_config '.mounts = [{destination: "/", source: $volume, options: ["rbind"]}] + .mounts' --arg volume "$volume"
	set_script 'for dir in /tmp / /sub; do touch $dir/file 2>/dev/null && echo $dir; done; true'
	prints /tmp agent-runc run "$ID"
	prints $'/tmp\n/\n/sub' agent-runc-oci run "$ID"
}

@test "compat leaves the root as the engine asked, and keeps what both grant" {
	export RUNTIME=agent-runc-compat
	edit_config '.process.capabilities.bounding = ["CAP_CHOWN", "CAP_NET_RAW"]'
	plan_gives '[null,"",["CAP_CHOWN"]]' '[.config.root.readonly, scratch, .config.agentRunc.capabilities]'
	edit_config '.root.readonly = true'
	plan_gives '[true,"/root /run /tmp /var/tmp"]' '[.config.root.readonly, scratch]'
}

@test "an ephemeral root takes writes and keeps none" {
	set_script 'echo new >/etc/new && cat /etc/new'
	prints new agent-runc --root ephemeral run "$ID"
	[[ ! -e rootfs/etc/new ]]
	refute agent-runc run "$ID"
}

@test "the project is the directory bound at or above the working directory, else at /workspace" {
	other=$(new_dir)
	add_bind "$other" /workspace
	add_bind "$PROJECT" /w
	project=.config.agentRunc.info.project
	plan_gives "$other" "$project"
	edit_config '.process.cwd = "/w/deep/down"'
	refuses "WORKDIR, needs $PROJECT/deep/down"
	mkdir -p "$PROJECT/deep/down"
	plan_gives "$PROJECT" "$project"
}

@test "an unnamed volume is left out, unless it lies in a writable bind or the root is writable" {
	use_podman_storage
	unnamed=$STORE/volumes/$(printf '%064d' 7)/_data
	mkdir -p "$unnamed" "$STORE/volumes/named/_data" "$PROJECT/modules"
	use_project
	add_bind "$STORE/volumes/named/_data" /etc/mine
	for place in /bin /data /data/inner /tmp /w/modules /workspace; do add_bind "$unnamed" "$place" exec; done
	volumes='[.config.mounts[] | select(.source // "" | endswith("/_data")).destination] | join(" ")'
	plan_gives '/etc/mine /w/modules' "$volumes"
	plan_gives '/etc/mine /w/modules' "$volumes" --root ephemeral
	plan_gives /etc/mine "$volumes" --project-mode read-only
	plan_gives '/root /run /tmp /var/tmp' scratch
	plan_gives "$PROJECT" 'at("/workspace").source' --project "$PROJECT"
	RUNTIME=agent-runc-compat plan_gives '/etc/mine /bin /data /data/inner /tmp /w/modules /workspace' "$volumes"
}

@test "a mount point that a project lacks is refused, by whichever bind it is reached" {
	mkdir "$PROJECT/code"
	add_bind "$PROJECT" /all
	add_bind "$PROJECT/code" /workspace
	for place in /workspace/new /all/code/new; do
		add_bind "$(new_dir)" "$place"
		refuses "the mount at $place needs $PROJECT/code/new"
		refuses 'create it' --project-mode read-only
		drop_last_mount
	done
	add_bind "$(new_dir)" /all/beside
	agent-runc explain
	add_bind "$(new_dir)" /workspace/new
	mkdir "$PROJECT/code/new"
	agent-runc explain
}

@test "a bind is guarded if it is at /workspace or looks like a project, wherever the working directory is" {
	other=$(new_dir) data=$(new_dir)
	mkdir "$other/.git"
	add_bind "$PROJECT" /workspace
	add_bind "$other" /src
	add_bind "$data" /data
	projects='[.config.mounts[] | select(.type == "view").source] | join(" ")'
	plan_gives "$PROJECT $other" "$projects"
	edit_config '.process.cwd = "/data"'
	plan_gives "$PROJECT $other $data" "$projects"
	plan_gives "$data" .config.agentRunc.info.project
	plan_gives "$PROJECT" "$projects" --project "$PROJECT"
	plan_gives '[true,true,true]' '[at("/workspace", "/src", "/data") | read_only]' --project-mode read-only
	refuses "and not the project $PROJECT" --project-mode review
}

@test "an engine's volume is never the project" {
	use_podman_storage
	mkdir -p "$STORE/volumes/v/_data"
	add_bind "$STORE/volumes/v/_data" /workspace
	plan_gives 0 '[.changes[] | select(.key == "project")] | length'
}

@test "--project is bound at /workspace, which becomes the working directory" {
	plan_gives "$PROJECT /workspace" 'at("/workspace").source + " " + .config.process.cwd' --project "../${PROJECT##*/}"
	refuses 'the whole host' --project /
	refuses 'a home' --project "$HOME"
	refuses 'is not a directory' --project "$PROJECT/missing"
	add_bind "$(new_dir)" /workspace
	refuses 'remove one of the two' --project "$PROJECT"
}

@test "an exec starts in the project too, unless it names another directory than the engine's" {
	set_command sleep 60
	agent-runc --project "$PROJECT" run --detach "$ID" </dev/null &>/dev/null 3>&-
	prints /workspace agent-runc exec --cwd "$(jq -r .process.cwd config.json)" "$ID" pwd
	prints /tmp agent-runc exec --cwd /tmp "$ID" pwd
	agent-runc delete --force "$ID"
}

@test "without the view, the project's owner and the process's user are swapped, only if they differ" {
	use_project
	map='[at("/w").uidMappings[]? | [.containerID, .hostID, .size]]'
	plan_gives '[]' "$map" --project-mode direct
	chown 1500 "$PROJECT"
	edit_config '.process.user.uid = 4242'
	plan_gives '[[0,0,1500],[1500,4242,1],[1501,1501,2741],[4242,1500,1],[4243,4243,4294963052]]' "$map" \
		--project-mode direct
	plan_gives '[]' "$map"
}

@test "without root, a user who cannot own the project is told what to pass" {
	use_project
	chown tester: "$PROJECT"
	edit_config '.process.user = {uid: 33, gid: 33}'
	run as_tester agent-runc explain
	assert_refused --userns=keep-id:uid=33,gid=33
	refute_contains project-mode=write
	as_tester agent-runc explain --project-mode read-only
}

@test "so is one whose project lies on a file system that maps no ids" {
	mount -t ramfs ramfs "$PROJECT"
	chown 1500:1500 "$PROJECT"
	use_project
	refuses '--user 1500:1500, or set the key project-mode=write' --project-mode direct
	agent-runc --project-mode read-only run "$ID"
	set_command touch viewed
	agent-runc run "$ID"
	prints 1500:1500 stat -c %u:%g "$PROJECT/viewed"
	edit_config '.process.user = {uid: 1500, gid: 7}'
	set_command touch new
	agent-runc --project-mode direct run "$ID"
}

@test "a read-only bind of the project stays so, all the way down" {
	use_project ro
	plan_gives true 'at("/w").options | index("rro") != null' --project-mode direct
	plan_gives '["view",true]' 'at("/w") | [.type, read_only]' --project-mode write
}

@test "a read-only project cannot be written through a second bind" {
	use_project
	mkdir "$PROJECT/part"
	add_bind "$PROJECT/part" /part
	add_bind "$(new_dir)" /data
	plan_gives '[true,true,false]' '[at("/w", "/part", "/data") | read_only]' --project-mode read-only
	plan_gives '[true,true,true]' '[at("/w", "/part", "/data") | read_only]' --profile lockdown
}

@test "a bind is mounted from the real path that was checked" {
	ln -s "$PROJECT" link
	add_bind link /data
	plan_gives "$PROJECT x-resolved" 'at("/data") | .source + " " + .options[-1]'
}

@test "a link that a sandbox left in the project does not widen the next run" {
	use_project
	ln -s "$(new_dir)" "$PROJECT/cache"
	refuses 'which a sandbox can write' --rw "$PROJECT/cache"
	add_bind "$PROJECT/cache" /cache
	refuses 'which a sandbox can write'
	mkdir "$PROJECT/real"
	ln -sfn real "$PROJECT/cache"
	agent-runc explain
}

@test "a bind that exposes something sensitive is refused, until the key that is named permits it" {
	dotfiles=$(new_dir)
	mkdir -p "$HOME"/{.ssh,.config/agent-runc,.local/state/agent-runc} "$dotfiles/aws" /home/other/.kube /run/podman
	touch "$HOME/.ssh/key" "$PROJECT/docker.sock"
	ln -s "$dotfiles/aws" "$HOME/.aws"
	ln -s "$HOME/.ssh" innocent
	for source in / /home /home/other /home/other/.kube "$HOME" "$HOME"/{.ssh,.ssh/key,.config,.local} "$dotfiles" \
		"$BUNDLE/innocent" /etc /proc /dev /run /run/podman /var/lib "$PROJECT/docker.sock"; do
		add_bind "$source" /data
		refuses agent-runc-oci
		assert_contains "rw=$(realpath "$source"),"
		refuses agent-runc-oci --ro "$source"
		agent-runc explain --rw "$source"
		drop_last_mount
	done
}

@test "a volume that is a home under another name is refused" {
	use_podman_storage
	volume=$STORE/volumes/v/_data
	mkdir -p "$volume"
	add_bind "$volume" /data
	agent-runc explain
	mount --bind /home/tester "$volume"
	refuses 'a home (/home/tester)'
}

@test "a volume or a subPath that is a mount of credentials is refused" {
	mkdir -p "$HOME/.ssh/old keys" "$HOME/code"
	use_podman_storage
	edit_config '.linux.cgroupsPath = "/kubepods/pod0123abcd-ef/box"'
	for volume in "$STORE"/{volumes/v/_data,pods/0123abcd-ef/volume-subpaths/host/box/0}; do
		mkdir -p "$volume"
		add_bind "$volume" /data
		mount --bind "$HOME/code" "$volume"
		agent-runc explain
		umount "$volume"
		mount --bind "$HOME/.ssh/old keys" "$volume"
		refuses "being a mount of $HOME/.ssh/old keys"
		agent-runc explain --rw "$volume"
		drop_last_mount
	done
}

@test "what only lies near something sensitive is bound" {
	mkdir -p "$HOME"/{code,.ssh-notes,.config/nvim,.config/agent-runc}
	for source in "$HOME"/{code,.ssh-notes,.config/nvim} /etc/passwd /usr/bin; do
		add_bind "$source" "/data$source"
	done
	add_bind "$HOME/.config/agent-runc" /profiles ro
	agent-runc explain
}

@test "containers' states cannot be bound, wherever they are kept" {
	add_bind "$PROJECT" /data ro
	run agent-runc --root "$PROJECT/states" explain
	assert_refused "agent-runc's own data"
}

@test "an overlay's layers count as binds, and other file systems as disks" {
	edit_config '.mounts += [{type: "overlay", destination: "/o", options: ["lowerdir=/usr/bin:" + $home]}]' --arg home "$HOME"
	refuses 'a home'
	edit_config '.mounts[-1] = {type: "ext4", source: "/dev/example", destination: "/o"}'
	refuses 'may be the host'
	edit_config '.mounts[-1].type = "scratch"'
	refuses 'type "scratch"'
}

@test "a host namespace is refused, whether it is left out or named by a path" {
	cp config.json original.json
	for pair in network:net:network=open pid:pid:permit=host-pid ipc:ipc:permit=host-ipc uts:uts:permit=host-uts; do
		IFS=: read -r type name key <<<"$pair"
		for change in '.path = $path' empty; do
			cp original.json config.json
			edit_config ".linux.namespaces |= map(if .type == \$type then $change else . end)" \
				--arg type "$type" --arg path "/proc/$$/ns/$name"
			refuses "host's $type namespace"
			assert_contains "$key, or use the runtime agent-runc-oci"
			agent-runc explain "--$key"
		done
	done
}

@test "a privileged container is refused, and one that merely adds every capability loses them" {
	edit_config '.process.capabilities.bounding = [range(40) | "CAP_KILL"]'
	plan_gives '[{},true,true]' '.config | [.process.capabilities // {}, .process.noNewPrivileges, .agentRunc.confine]'
	edit_config 'del(.linux.maskedPaths, .linux.readonlyPaths) | (.mounts[] | select(.type == "sysfs")).options = []'
	refuses permit=privileged
	plan_gives '[true,true,true]' '[(at("/sys") | read_only), (.config.linux |
		any(.maskedPaths[]; . == "/proc/kcore"), any(.readonlyPaths[]; . == "/proc/sys"))]' --permit privileged
}

@test "a disk is refused as a device, as a bind and as a rule" {
	mknod "$PROJECT/disk" b 240 0
	add_bind "$PROJECT/disk" /disk ro
	refuses "rw=$PROJECT/disk"
	drop_last_mount
	edit_config '.linux.devices = [{type: "b", path: "/dev/disk", major: 240, minor: 0}]'
	refuses "host's disk /dev/disk"
	agent-runc explain --rw "$PROJECT/disk"
	edit_config '.linux.devices[0].type = "c" | .linux.resources.devices = [{allow: true, type: "b", access: "m"}]'
	agent-runc explain
	edit_config '.linux.resources.devices[0].access = "r"'
	refuses 'device rule'
	edit_config '.linux.resources.devices[0] += {major: 240, minor: 0}'
	refuses "host's disk /dev/block/240:0"
	agent-runc explain --rw "$PROJECT/disk"
}

@test "a capability that gets past the firewall needs an open network" {
	edit_config '.process.capabilities.bounding += ["CAP_NET_RAW"]'
	refuses network=open --capabilities net_raw
	plan_gives '["CAP_NET_RAW"]' .config.agentRunc.capabilities --capabilities net_raw --capabilities SYS_ADMIN --network open
}

@test "ro and rw bind a path under its own name, parents first" {
	mkdir "$PROJECT/inner"
	set_script "touch $PROJECT/new && ! touch $PROJECT/inner/new"
	agent-runc --ro "$PROJECT/inner" --rw "$PROJECT" run "$ID"
	[[ -e $PROJECT/new ]]
	refuses 'does not exist' --ro "$PROJECT/missing"
	refuses "replace the sandbox's root" --ro /
}

@test "env sets or passes on a variable, and the account keeps its value out" {
	export PASSED=dummy-one
	plan_gives '["PATH=/x","PASSED=dummy-one"]' .config.process.env --env PASSED --env PATH=/x --env UNSET
	run agent-runc explain --env PASSED --env SET=dummy-two
	assert_contains 'SET is set'
	refute_contains dummy
}

@test "of the policy's limit and the engine's, the lower holds" {
	limits='.config.linux.resources | [.memory.limit, .cpu.quota, .pids.limit]'
	plan_gives '[2147483648,150000,512]' "$limits" --memory 2G --cpus 1.5 --pids 512
	edit_config '.linux.resources = {memory: {limit: 5000}, cpu: {quota: 90000, period: 10000}, pids: {limit: 9}}'
	plan_gives '[5000,15000,9]' "$limits" --memory 2G --cpus 1.5 --pids 512
	edit_config '.linux.resources.unified = {"memory.max": "max"}'
	refuses "memory.max would override the policy's memory" --memory 2G
	edit_config '.linux.resources.pids.limit = -1'
	plan_gives '[null,4096]' '.config | [.linux.resources.pids.limit, .agentRunc.defaultPids]'
}
