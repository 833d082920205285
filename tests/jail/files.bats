#!/usr/bin/env bats
# What a jail sees of the host's files, and what it can change.
# shellcheck disable=SC2016

load jail

@test "the project is writable at its own path, and new files are the user's" {
	run --separate-stderr in_jail 'pwd; echo made >file'
	assert_output "$PROJECT"
	prints 'tester made' bash -c 'echo "$(stat -c %U file) $(<file)"'
}

@test "only the project and the private directories are writable mounts" {
	run in_jail "awk '\$6 ~ /^rw/ { print \$5 }' /proc/self/mountinfo | sort | xargs"
	assert_output "/dev/pts /dev/shm $H $PROJECT /proc /run /tmp /var/tmp"
}

@test "a write to the system fails plainly, even where the user may write on the host" {
	install -d -o tester /opt/mine
	user touch /opt/mine/control
	for path in /opt/mine/file /file /home/file /var/file /dev/file; do
		run jail touch "$path"
		assert_refused 'Read-only file system'
	done
}

@test "keys, browser data, other projects, other homes and the host's temporary files are absent" {
	local paths=("$H"/{.ssh/id_ed25519,.aws/credentials,.mozilla/cookies,.unheard-of/token,notes,src/other/file}
		/home/tester/file /tmp/file /var/tmp/file /dev/shm/file /run/user/1500/file)
	for path in "${paths[@]}"; do put "$path"; done
	assert_absent "${paths[@]}" /root /var/log /var/lib/dpkg "$STATE_ROOT/.."
}

@test "the home and the temporary directories vanish at exit" {
	run in_jail 'for dir in ~ /tmp /var/tmp /run /dev/shm; do echo x >"$dir/kept"; done'
	assert_success
	prints '' jail find "$H" /tmp /var/tmp /run /dev/shm -name kept
	prints '' find "$H" /tmp /var/tmp /run /dev/shm -name kept
}

@test "what was written to the home is listed at exit, but not caches" {
	put "$H/.gitconfig" $'[user]\nname = A'
	prints '' in_jail 'mkdir -p ~/.cache/x; echo x >/tmp/x; cat ~/.gitconfig >/dev/null' 2>&1
	run in_jail 'echo x >~/notes; mkdir ../sibling; echo >>~/.gitconfig; touch ~/"$(printf "a\033[2J")"'
	assert_success
	((${#lines[@]} == 1))
	for text in dropped \~/notes \~/src/sibling \~/.gitconfig 'a\x1b[2J'; do assert_contains "$text"; done
	run in_jail 'touch ~/{1..500}'
	assert_contains 'and 492 more'
}

@test "scratch space is capped" {
	in_jail 'head -c 2M /dev/zero >/tmp/file'
	run in_jail 'head -c 2M /dev/zero >/tmp/file' --scratch-size 1M
	assert_contains 'No space left'

	in_jail 'cd /tmp; seq 2000 | xargs touch'
	run in_jail 'cd /tmp; seq 2000 | xargs touch 2>&1 | tail -1' --scratch-size 1M
	assert_contains 'No space left'
}

fill_home() {
	for path in .ssh/key .bashrc notes docs/file src/other/file bin/tool src/project/{a,dir/b}; do
		put "$H/$path"
	done
	put /var/tmp/canary/file
	install -d -o tester /opt/mine
	put /opt/mine/file
	USER_ENV+=("PATH=$H/bin:$PATH")
}

# The lab's own files are left out only to save time: tester cannot delete them anyway.
DELETE_EVERYTHING='rm -rf /home /tmp /var /run /opt/mine ~ "$PWD" 2>/dev/null || true'

@test "deleting everything loses only the project's files" {
	for home in private cow; do
		fill_home
		local kept=$H/src/kept
		user cp -a "$PROJECT" "$kept"
		before=$(fingerprint "$H")
		in_jail "$DELETE_EVERYTHING" --home "$home"
		prints '' ls -A "$PROJECT"
		user cp -a "$kept/." "$PROJECT"
		prints "$before" fingerprint "$H"
		[[ -s /var/tmp/canary/file && -s /opt/mine/file ]]
		rm -r "$kept"
	done
}

@test "under lockdown it loses nothing" {
	fill_home
	before=$(fingerprint "$H")
	in_jail "cat a; $DELETE_EVERYTHING" --lockdown
	prints "$before" fingerprint "$H"
	run jail --lockdown --rw "$H/docs" true
	assert_status 125
}

@test "--ro and --rw show further paths, and a read-only one holds inside a writable one" {
	put "$H/data/fixed/file" fixed
	run in_jail 'echo new >~/data/new; cat ~/data/fixed/file; touch ~/data/fixed/file' \
		--ro "$H/data/fixed" --rw "$H/data"
	assert_line fixed
	assert_contains 'Read-only file system'
	prints new cat "$H/data/new"
}

@test "--mask and --protect take the host's paths too, and refuse one that they cannot guard" {
	put "$H/notes/diary"
	put "$PROJECT/keys/a.pem"
	prints $'secret\nsecret' jail --home cow sh -c 'cat keys/* ~/notes/*'
	prints '' jail --home cow --mask "$PROJECT/keys/*.pem" --mask "$H/notes" sh -c 'cat keys/*; ls ~/notes'
	run -0 jail --protect "$PROJECT/keys" touch keys/new
	assert_contains 'held back from the project: keys/new'
	jail touch keys/other
	prints $'a.pem\nother' ls keys
	run jail --rw "$H/notes" --protect "$H/notes/diary" true
	assert_refused 'names nothing within the project'
}

@test "a jail in a jail says why it cannot start" {
	run --separate-stderr jail sh -c 'agent-jail true 2>&1'
	assert_refused 'inside a sandbox'
}

@test "a project may lie in /tmp, /var/tmp or a system directory, and its neighbours stay out of reach" {
	for parent in /tmp/work /var/tmp/work /usr/local/src/work /srv; do
		[[ $parent != /srv ]] || mount -t tmpfs tmpfs /srv
		install -d -o tester "$parent" "$parent/project"
		put "$parent/neighbour" before
		cd "$parent/project"
		in_jail 'echo made >file; echo after >../neighbour || true'
		prints made cat file
		prints before cat ../neighbour
	done
}

@test "a project's path may hold any character, and be very deep" {
	for name in 'a b,c:d' $'line\nbreak\xff' '-[*]\"' "$(printf 'd/%.0s' {1..600})"; do
		put "$PROJECT/$name/.env"
		cd "$PROJECT/$name"
		prints "$PWD" in_jail 'cat .env; pwd | tee made'
		prints "$PWD" cat made
	done
}

@test "a current directory that is gone is said to be" {
	rmdir "$PROJECT"
	run -125 jail true
	assert_refused 'current directory is gone'
}

@test "a home, or the root, is refused as the project" {
	for dir in "$H" /; do
		cd "$dir"
		run jail true
		assert_status 125
		assert_refused "$dir"
	done
}

@test "--project names the project, and a caller inside it stays where they are" {
	user mkdir sub
	cd sub
	prints "$PROJECT/sub" jail --project .. pwd
	cd /
	prints "$PROJECT" jail --project "$PROJECT" pwd
}

@test "a home and a project behind links work under either name" {
	ln -s "$H" "$H.link"
	link src/project "$H/current"
	cd "$H.link/current"
	run --separate-stderr user "HOME=$H.link" agent-jail sh -c 'echo made >~/src/project/file; echo "$HOME $PWD"'
	assert_output "$H.link $PROJECT"
	prints made cat "$PROJECT/file"
}

@test "a user with no home, or whom /etc/passwd lacks, gets a name and a home" {
	chmod 777 "$PROJECT"
	install -d -o 4321 /run/user/4321 /var/tmp/stranger
	run setpriv --reuid=4321 --regid=4321 --clear-groups env -i PATH="$PATH" USER=stranger \
		XDG_RUNTIME_DIR=/run/user/4321 XDG_STATE_HOME=/var/tmp/stranger agent-jail sh -c 'id -un; test -w ~'
	assert_success
	assert_output stranger
}

@test "a host socket in view cannot be reached, unless it is asked for" {
	install -d -o tester /opt/server
	for socket in /opt/server/socket "$PROJECT/socket"; do
		background socket "${USER_ENV[@]}" socat "UNIX-LISTEN:$socket,fork" 'SYSTEM:echo reached'
		eventually prints reached user socat -u "UNIX:$socket" -
		run jail socat -u "UNIX:$socket" -
		assert_failure
		refute_contains reached
		prints reached jail --rw "$socket" socat -u "UNIX:$socket" -
	done
}

@test "nor can one in a listed directory, whichever side reached that through a link" {
	local dir bound listed
	dir=$(new_dir tester)
	user mkdir -p "$dir/real/deep"
	link real "$dir/link"
	for bound in real link; do
		background "$bound" "${USER_ENV[@]}" socat "UNIX-LISTEN:$dir/$bound/deep/$bound,fork" 'SYSTEM:echo reached'
		eventually prints reached user socat -u "UNIX:$dir/real/deep/$bound" -
		for listed in "$dir"/{real,link}; do
			for key in --ro --rw; do
				run jail "$key" "$listed" socat -u "UNIX:$listed/deep/$bound" -
				assert_refused 'Connection refused'
			done
			prints reached jail --ro "$listed/deep" socat -u "UNIX:$listed/deep/$bound" -
		done
	done
}

@test "nor can one that was bound by a relative name, even with no Landlock, while a dead one can be removed" {
	background relative "${USER_ENV[@]}" socat UNIX-LISTEN:socket,fork 'SYSTEM:echo reached'
	eventually prints reached user socat -u UNIX:socket -
	user python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("dead")'
	run jail --nested socat -u UNIX:socket -
	assert_failure
	refute_contains reached
	jail --nested rm dead
}

@test "nor can one that appears in the project during the run, while the jail's own can" {
	(($(landlock_version) >= 9)) || skip "needs a kernel whose Landlock covers sockets"
	local script='touch ready; until [ -e go ]; do sleep .05; done; socat -u UNIX:socket - || echo denied
		echo own | socat -u - UNIX-LISTEN:own & socat -u UNIX-CONNECT:own,retry=100,interval=.1 -'
	start jail sh -c "$script"
	eventually test -e ready
	background late "${USER_ENV[@]}" socat UNIX-LISTEN:socket,fork 'SYSTEM:echo reached'
	eventually prints reached user socat -u UNIX:socket -
	touch go
	wait "$STARTED"
	prints $'denied\nown' grep -x '[a-z]*' "$BATS_TEST_TMPDIR/started.log"
}

@test "the secrets of an application in /opt are hidden" {
	install -d -o tester /opt/shop
	for name in .env .env.production code; do put "/opt/shop/$name"; done
	prints /opt/shop/code jail grep -rl secret /opt/shop
	prints secret jail --ro /opt/shop/.env cat /opt/shop/.env
}

@test "dotfiles that hold the user's profiles, or would once there are any, are refused as the project" {
	put agent.json {}
	jail true
	link "$PROJECT/agent.json" "$H/.config/agent-runc/profiles/agent.json"
	run jail true
	assert_refused "agent-runc's own setup ($PROJECT/agent.json)"

	rm -r "$H/.config"
	user mkdir config
	link "$PROJECT/config" "$H/.config"
	run jail true
	assert_refused "which would expose"
}

@test "a bind that holds the state root does not show it" {
	jail true
	[[ -d $STATE_ROOT/@seccomp ]]
	prints '' jail --rw /run/user/1500 ls -A "$STATE_ROOT"
	link /run/user/1500 "$H/session"
	prints '' jail --rw "$H/session" ls -A "$H/session/agent-runc"
}

@test "readable secrets in /etc are hidden, and a mirror is kept without its password" {
	mkdir -p /etc/rancher
	echo secret | tee /etc/rancher/admin.yaml >/etc/environment
	printf '%s\n' registry=https://mirror.example/ @scope:tag=next >/etc/npmrc
	echo 'index-url = https://me:secret@mirror.example/' >/etc/pip.conf
	run jail grep -rs -e secret -e mirror /etc/{rancher,environment,npmrc,pip.conf}
	assert_output $'/etc/npmrc:registry=https://mirror.example/\n/etc/pip.conf:index-url=https://mirror.example/'
	echo 'index-url = https://mirror.example/aB3dEf6hIj9kLm2n/simple' >/etc/pip.conf
	prints index-url=https://mirror.example/TOKEN/simple jail cat /etc/pip.conf

	echo public >/etc/rancher/ca.crt
	prints public in_jail 'cat /etc/rancher/*' --ro /etc/rancher/ca.crt
}

@test "what only the user or their group may read in /etc is hidden, whatever its name" {
	local secrets=(/etc/{own.env,shared.env,team/key,given/deep/key,closed/key} /usr/local/etc/app/key)
	for path in "${secrets[@]}" /etc/given/public; do install -D -m 644 /dev/stdin "$path" <<<secret; done
	chown tester /etc/own.env /etc/given{,/deep/key}
	chgrp tester /etc/{shared.env,team,closed} /usr/local/etc/app/key
	chmod o= /etc/{own.env,shared.env,team,given/deep/key} /usr/local/etc/app/key
	chmod o=r /etc/closed
	user cat "${secrets[@]}"
	run jail grep -ls secret "${secrets[@]}" /etc/given/public
	assert_output /etc/given/public
	prints secret jail --ro /etc/own.env cat /etc/own.env

	link /etc "$H/settings"
	prints '' jail --ro "$H/settings" cat "$H/settings/own.env"
}

@test "a file that the jail replaces can be asked for" {
	git config --system user.name System
	for path in /etc/{resolv.conf,gitconfig}; do
		refute prints "$(<"$path")" jail cat "$path"
		prints "$(<"$path")" jail --ro "$path" cat "$path"
	done
}

@test "a mount that does not answer does not stall the start" {
	[[ -c /dev/fuse ]] || skip "needs /dev/fuse"
	mkdir "$H/dead"
	exec {fuse}<>/dev/fuse
	mount -i -t fuse -o "fd=$fuse,rootmode=40000,user_id=1500,group_id=1500" dead "$H/dead"
	run -137 user timeout -s KILL .2 ls "$H/dead"
	run user timeout -s KILL 20 agent-jail true
	exec {fuse}>&-
	assert_success
}

@test "Landlock stands behind the mounts: a file given for reading cannot be opened for writing" {
	(($(landlock_version) >= 3)) || skip "needs a kernel with Landlock"
	put "$H/input" before
	run in_jail 'echo after >/dev/stdin' <"$H/input"
	assert_refused 'Permission denied'
	prints before cat "$H/input"
	in_jail 'echo after >/dev/stdin' --nested <"$H/input"
	prints after cat "$H/input"
}

@test "a dry run shows each kind of path, and runs and writes nothing" {
	put "$H/data/file"
	before=$(fingerprint "$H")
	run user TOKEN=secret agent-jail --dry-run --ro "$H/data" --env TOKEN touch file
	assert_matches "^Writable:.  $PROJECT.Writable, and dropped at exit:.*  $H \(empty\).*Read-only:.*  $H/data.*Hidden:"
	assert_contains TOKEN
	refute_contains secret
	prints "$before" fingerprint "$H"
	[[ ! -e $H/.local ]]
	jail --dry-run --format json touch file | jq -e '.config.process.args == ["touch", "file"]'
	prints '  /tmp' grep '^  /tmp' <(jail --dry-run --rw /tmp true)
}

@test "a secret of the system's is masked again when the host replaces it, also in root's jail" {
	echo KEY=old >/etc/environment
	start agent-jail sh -c 'touch ready; while sleep .05; do grep -l new /etc/environment /etc/shadow /etc/issue >list; mv list seen; done'
	eventually test -e ready
	for file in environment shadow issue; do
		echo new >/etc/new
		mv /etc/new "/etc/$file"
	done
	eventually prints /etc/issue cat seen
	stop_started
}
