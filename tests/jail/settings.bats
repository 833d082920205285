#!/usr/bin/env bats
# The host's settings that a jail gets, and the tokens beside them that it does not.
# shellcheck disable=SC2016,SC2088

load jail

# No file in the jail's home or in the given places, and no variable, has the word "secret".
assert_no_secret() {
	prints '' jail "${OPTIONS[@]}" sh -c 'grep -Rls secret ~ "$@"; env | grep secret; true' sh "$@"
}

# certificate PATH: a certificate, followed by its private key.
certificate() {
	put "$1" "$(openssl req -x509 -newkey ed25519 -nodes -subj /CN=company -keyout - 2>/dev/null)"
	grep -q 'PRIVATE KEY' "$1"
}

@test "npm, pip, cargo, Go and Maven get their registries, and none of their tokens" {
	put "$H/.npmrc" $'registry=https://npm.example.test/\n@team:registry=https://me:secret@team.example.test/
//npm.example.test/:_authToken=secret\n_auth=secret'
	put "$H/.config/pip/pip.conf" $'[global]\nindex-url = https://me:secret@pip.example.test/simple\nclient-cert = secret'
	put "$H/.cargo/config.toml" $'[registries.team]\nindex = "sparse+https://cargo.example.test/"\ntoken = "secret"
[env]\nKEY = "secret"'
	put "$H/.cargo/credentials.toml"
	put "$H/.config/go/env" $'GOPROXY=https://me:secret@go.example.test,direct\nGOAUTH=secret'
	put "$H/.m2/settings.xml" '<settings><servers><server><password>secret</password></server></servers>
<mirrors><mirror><url>https://maven.example.test/</url></mirror></mirrors></settings>'
	USER_ENV+=(UV_INDEX_URL=https://me:secret@uv.example.test/ NPM_TOKEN=secret CARGO_REGISTRIES_TEAM_TOKEN=secret
		CARGO_REGISTRIES_OTHER_INDEX=https://other.example.test/)

	run in_jail 'env; cat ~/.npmrc ~/.config/pip/pip.conf ~/.cargo/config.toml ~/.config/go/env ~/.m2/settings.xml'
	for host in npm team pip cargo go maven uv other; do assert_contains "https://$host.example.test"; done
	assert_no_secret
	OPTIONS=(--home cow)
	assert_no_secret
	prints "$(<"$H/.npmrc")" jail --ro "$H/.npmrc" cat "$H/.npmrc"
}

@test "settings are found where a variable or a link has moved them" {
	put "$H/elsewhere/npmrc" registry=https://npm.example.test/
	put "$H/dotfiles/go" GOPROXY=off
	link ../../dotfiles/go "$H/xdg/go/env"
	USER_ENV+=("NPM_CONFIG_USERCONFIG=$H/elsewhere/npmrc" "XDG_CONFIG_HOME=$H/xdg")
	prints $'registry=https://npm.example.test/\nGOPROXY=off' in_jail 'cat ~/.npmrc ~/.config/go/env'
	assert_absent "$H"/{elsewhere,dotfiles}
}

@test "a tool's directory may be a link, also into a directory of the system" {
	local settings=$'[registry]\ndefault = "team"' target
	for target in "$H/data/cargo" /opt/cargo; do
		install -d -o tester "$H/data" "$target"
		put "$target/config.toml" "$settings"$'\ntoken = "secret"'
		put_program "$target/bin/cargo" 'cat ~/.cargo/config.toml'
		user ln -sfn "$target" "$H/.cargo"
		prints "$settings" user "PATH=$H/.cargo/bin:$PATH" agent-jail cargo
	done
}

@test "proxies pass only on an open network, and without their logins" {
	put "$H/.npmrc" https-proxy=http://me:secret@proxy.example.test:3128
	USER_ENV+=(https_proxy=http://me:secret@proxy.example.test:3128 no_proxy=.corp)
	local script='echo ${https_proxy-} ${no_proxy-} $(cat ~/.npmrc 2>/dev/null)' proxy=http://proxy.example.test:3128
	prints '' in_jail "$script"
	prints "$proxy .corp https-proxy=$proxy" in_jail "$script" --network open
	prints http://me:secret@proxy.example.test:3128 jail --network open --env https_proxy printenv https_proxy
}

@test "certificates that a variable, a setting or Homebrew names are shown, without keys or neighbours" {
	local brew=$H/brew files=("$H"/{certs/{npm,asked,git}.pem,hashed/0123abcd.0,brew/etc/openssl@3/cert.pem})
	for name in npm asked git hashed brew; do certificate "$H/certs/$name.pem"; done
	link ../certs/hashed.pem "$H/hashed/0123abcd.0"
	link "$H/certs/brew.pem" "$brew/etc/openssl@3/cert.pem"
	for path in certs/key.json hashed/key brew/etc/my.cnf; do put "$H/$path"; done
	user mkdir -p "$brew"/{bin,Cellar}
	put "$H/.npmrc" 'cafile=~/certs/npm.pem'
	USER_ENV+=("GIT_SSL_CAINFO=$H/certs/git.pem" "SSL_CERT_DIR=$H/hashed" "PATH=$brew/bin:$PATH"
		"CURL_CA_BUNDLE=$H/certs/key.json")
	OPTIONS=(--env "OWN_CA=$H/certs/asked.pem" --env "KEY_FILE=$H/certs/key.json")

	jail "${OPTIONS[@]}" sh -ec 'for file; do openssl x509 -noout -in "$file"; done' sh "${files[@]}"
	run -1 jail "${OPTIONS[@]}" grep -Rl 'PRIVATE KEY' "$H"
	assert_no_secret
}

@test "what JAVA_HOME, EDITOR and TERMINFO name is shown, though it is not on PATH" {
	put_program "$H/jdk/bin/java" 'echo java'
	put_program "$H/editor/bin/edit" 'echo edit'
	put "$H/kitty/terminfo/x/xterm-kitty" terminfo
	put "$H/jdk/notes"
	USER_ENV+=("JAVA_HOME=$H/jdk" "EDITOR=$H/editor/bin/edit --wait" "TERMINFO=$H/kitty/terminfo")
	prints $'java\nedit\nterminfo' in_jail '$JAVA_HOME/bin/java; $EDITOR; cat $TERMINFO/x/*'
	assert_no_secret
}

@test "version managers get their versions and this project's trust, and nothing of another project" {
	local trusted=$H/.local/state/mise/trusted-configs
	put "$H/.config/mise/config.toml" $'[tools]\nnode = "22"\n[env]\nKEY = "secret"'
	put "$H/src/.tool-versions" 'python 3.12'
	put "$H/src/other/.nvmrc"
	link "$PROJECT" "$trusted/this"
	link "$H/src/other" "$trusted/other"
	prints $'[tools]\nnode = "22"\npython 3.12\nthis' in_jail "cat ~/.config/mise/* ../.tool-versions; ls $trusted"
	assert_no_secret
}

@test "a tool's own records are not reported as dropped, while a file beside them is" {
	prints '' in_jail 'mkdir -p ~/.config/go/telemetry/local ~/.local/state/mise/tracked-configs' 2>&1
	run in_jail 'mkdir -p ~/.config/go/telemetry; touch ~/.config/go/env'
	assert_matches 'dropped .*: ~/.config/go/env$'
}

@test "a link that a jail has left where a setting would be shows nothing" {
	put "$H/.unheard-of/token"
	cd "$H/src"
	jail ln -s "$H/.unheard-of/token" .nvmrc
	cd "$PROJECT"
	assert_no_secret
}

@test "the system's links lead to what is root's and public, and to nothing else" {
	local store
	store=$(mktemp -d /var/lib/site.XXXXXX)
	chmod 755 "$store"
	mkdir "$store/pem"
	echo bundle >"$store/bundle.pem"
	echo directory >"$store/pem/one.pem"
	echo secret | tee "$store"/{gitconfig,neighbour,group,pem/key} >/dev/null
	chown root:tester "$store"/{group,pem/key}
	chmod 640 "$store"/{group,pem/key}
	put "$H/notes"
	put_program "$H/tool/bin/tool" 'echo tool'
	ln -s "$store"/{bundle.pem,pem,group} "$H/notes" /etc/ssl
	ln -sf "$store/gitconfig" /etc
	ln -s "$H/tool/bin/tool" /usr/local/bin/linked-tool

	prints $'bundle\ndirectory\ntool' in_jail 'cat /etc/ssl/{bundle.pem,pem/one.pem}; linked-tool'
	user cat /etc/ssl/{group,pem/key,notes}
	assert_no_secret "$store" /etc/ssl/{notes,pem,group} /etc/gitconfig
	rm /etc/ssl/{bundle.pem,pem,group,notes} /etc/gitconfig /usr/local/bin/linked-tool
}

@test "with a copy-on-write home, a dotfile manager's links are followed, and others are not" {
	put "$H/.dotfiles/nvim/init.lua" settings
	put "$H/.dotfiles/other/token"
	link ../../.dotfiles/nvim/init.lua "$H/.config/nvim/init.lua"
	link ../../.dotfiles/other/token "$H/.config/nvim/token"
	OPTIONS=(--home cow)
	prints settings jail --home cow cat "$H/.config/nvim/init.lua"
	assert_no_secret
}

@test "ssh reads root's files through nested includes and links" {
	command -v ssh || skip "needs ssh"
	mkdir -p /etc/ssh/site /var/lib/policies
	echo 'include site/*.conf' >/etc/ssh/ssh_config
	echo '  Include /etc/ssh/site/back-end' >/etc/ssh/site/50.conf
	echo 'Port 2200' >/var/lib/policies/ssh
	ln -s /var/lib/policies/ssh /etc/ssh/site/back-end
	run jail ssh -TG example.test
	assert_line 'port 2200'
}

@test "a user and a group that only a directory service knows have their names, and no password" {
	printf '%s\n' '#!/bin/sh' '[ $1 = group ] && echo staffers:secret:4322:boss || echo ada:secret:4321:4322:Ada:/x:/bin/bash' \
		>/usr/local/bin/getent
	chmod 755 /usr/local/bin/getent
	chmod 777 "$PROJECT"
	install -d -o 4321 /run/user/4321 /var/tmp/stranger
	run setpriv --reuid=4321 --regid=4322 --clear-groups env -i PATH="$PATH" XDG_RUNTIME_DIR=/run/user/4321 \
		XDG_STATE_HOME=/var/tmp/stranger agent-jail sh -c 'id -un; id -gn; grep secret /etc/passwd /etc/group'
	rm /usr/local/bin/getent
	assert_output $'ada\nstaffers'
}

@test "the machine's name leads to the loopback, and keeps its domain, while its address keeps its other names" {
	local before
	before=$(</etc/hosts)
	printf '%s\n' '127.0.0.1 localhost' '198.51.100.1 lab.corp.test lab wiki' >/etc/hosts
	run in_jail 'hostname -f; hostname -i; grep wiki /etc/hosts'
	assert_output $'lab.corp.test\n127.0.1.1\n198.51.100.1 wiki'
	prints 198.51.100.1 jail --network open hostname -i
	echo "$before" >/etc/hosts
}

@test "a device that is passed can be looked up in /sys with either network" {
	local probe='basename "$(realpath /sys/dev/char/1:7/subsystem)"; cat /sys/class/mem/full/dev'
	for network in none open; do prints $'mem\n1:7' in_jail "$probe" --rw /dev/full --network "$network"; done
	run -1 jail --network open test -e /sys/class
}
