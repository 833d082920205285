#!/usr/bin/env bats
# --home cow, --root ephemeral, and the jail of root.
# shellcheck disable=SC2016,SC2034

load jail

@test "a copy-on-write home can be read and changed, the changes are listed, and the real one stays" {
	for path in notes docs/{old,gone} .bashrc .cargo/registry/index; do put "$H/$path" real; done
	before=$(fingerprint "$H")
	run in_jail 'cd; cat notes docs/old .bashrc .cargo/registry/index | uniq -c
		sed -i s/real/changed/ notes docs/old; rm docs/gone .bashrc; echo new >docs/new; cat notes docs/*' --home cow
	assert_success
	assert_matches $'4 real\nchanged\nnew\nchanged\n.*dropped'
	for name in notes docs/{old,gone,new}; do assert_contains "/$name"; done
	prints "$before" fingerprint "$H"
}

@test "the project stays really writable in it" {
	put "$H/src/other/file" real
	run --separate-stderr in_jail 'echo made >file; cat ../other/file' --home cow
	assert_output real
	prints made cat file
}

@test "it hides every dot file that it does not know, wherever a link keeps it" {
	local secrets=("$H"/{.ssh/key,.unheard-of/token,.config/tool/token,.bash_history,.cargo/credentials.toml,snap/firefox/x})
	for path in "${secrets[@]}" "$H"/dotfiles/tool/token "$H/vault/aws/credentials"; do put "$path"; done
	put "$H/.stow/bashrc" settings
	link .stow/bashrc "$H/.bashrc"
	link dotfiles/tool "$H/.tool"
	link vault/aws "$H/.aws"
	link .ssh "$H/keys"
	OPTIONS=(--home cow)
	assert_absent "${secrets[@]}" "$H"/{keys/key,dotfiles/tool/token,vault/aws/credentials}
	prints settings jail --home cow cat "$H/.bashrc"
}

@test "a login made on the host meanwhile does not appear in it" {
	start "${USER_ENV[@]}" agent-jail --home cow bash -c 'touch ready; until [ -e go ]; do sleep .02; done; ls -A ~ >seen'
	eventually test -e ready
	put "$H/.aws/credentials"
	put go
	wait "$STARTED"
	prints src cat seen
}

@test "a large file, and a directory with a mount in it, are read-only there" {
	user truncate -s 10G "$H/disk.img"
	mount --mkdir -t tmpfs tmpfs "$H/media/stick"
	put "$H/media/stick/file" real
	run in_jail 'cat ~/media/stick/file; stat -c %s ~/disk.img; touch ~/disk.img ~/media/stick/file' --home cow
	assert_matches $'^real\n10737418240\n.*Read-only.*Read-only'
}

@test "so is what a crowded home has beyond the limits" {
	user mkdir "$H"/dir{001..300}
	user truncate -s 1M "$H"/file{1..9}
	ulimit -n 400
	run in_jail 'cd; for path in dir* file*; do test -w "$path" || echo "$path"; done | sed -n "1p; 45,\$p" | xargs' \
		--home cow --scratch-size 8M
	assert_output 'dir257 file4 file5 file6 file7 file8 file9'
}

@test "an ordinary user's ephemeral root takes new directories, and says that it takes no packages" {
	run in_jail 'mkdir /data; echo x >/data/file; ! touch /usr/file' --root ephemeral
	assert_success
	assert_contains --image
	[[ ! -e /data ]]
}

root_jail() { HOME=/root agent-jail "$@"; }

@test "root's jail has no capabilities, and reads no more of the system than any user" {
	echo secret | install -D -m 600 /dev/stdin /etc/service/key
	echo secret | install -D -m 640 /dev/stdin /opt/service/key
	echo secret >/root/notes
	for root in read-only ephemeral; do
		prints '' root_jail --root "$root" sh -c 'cat /etc/shadow /etc/service/key /opt/service/key; ls -A /root'
	done
	prints 0000000000000000 root_jail sh -c 'grep ^Cap /proc/self/status | cut -f2 | uniq'
	for path in /etc/passwd /usr/file /proc/sys/kernel/hostname /dev/file; do
		run root_jail touch "$path"
		assert_refused 'Read-only file system'
	done
	prints 'fd full null ptmx pts random shm stderr stdin stdout tty urandom zero' root_jail sh -c 'ls /dev | xargs'
}

@test "root and services are kept from their keys however deep those lie in /etc" {
	local key=/etc/1/2/3/4/5/6/7/8/9/key home
	install -D -m 660 -g 999 /dev/stdin "$key" <<<secret
	prints '' root_jail cat "$key"
	prints secret root_jail --root ephemeral --ro "$key" cat "$key"

	home=$(new_dir)
	chown 999 "$home"
	local service=(setpriv --reuid=999 --regid=999 --clear-groups env "HOME=$home" "XDG_RUNTIME_DIR=$home")
	prints secret "${service[@]}" cat "$key"
	prints '' "${service[@]}" agent-jail cat "$key"
}

@test "root cannot change the null device that it was given as a stream" {
	mknod -m 666 "$H/null" c 1 3
	run root_jail chmod 600 /dev/stdin <"$H/null"
	assert_refused 'Read-only file system'
	prints 666 stat -c %a "$H/null"
}

@test "root's files in a user's project are the user's" {
	root_jail touch file
	prints tester stat -c %U file
}

@test "as root, apt-get installs a package that adds a user, and it is gone afterwards" {
	command -v apt-get >/dev/null || skip "needs apt"
	cd "$(new_dir)"
	printf '%s\n' 'Package: jail-demo' 'Version: 1' 'Architecture: all' 'Maintainer: none' 'Description: demo' |
		install -D -m 644 /dev/stdin package/DEBIAN/control
	printf '#!/bin/sh\nuseradd --system demo\n' | install /dev/stdin package/DEBIAN/postinst
	printf '#!/bin/sh\necho installed\n' | install -D /dev/stdin package/usr/bin/jail-demo
	dpkg-deb -Znone --build package demo.deb
	run root_jail --root ephemeral sh -ec 'apt-get install -y ./demo.deb; jail-demo; id -un demo; touch /usr/local/file'
	assert_success
	assert_line installed
	assert_line demo
	[[ ! -e /usr/bin/jail-demo && ! -e /usr/local/file ]]
	refute grep demo /etc/passwd
	refute dpkg -s jail-demo
}
