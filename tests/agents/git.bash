# shellcheck shell=bash disable=SC2034,SC2154
# An sshd and an HTTPS git server on the mock internet, and a user who can push to both and sign. Load agents first.

SERVED=/var/tmp/served
SSH_URL=ssh://root@$OUTSIDE4:2222$SERVED
HTTPS_URL=https://$OUTSIDE4:9443

# ssh goes by the home in /etc/passwd, so the keys are there.
start_git_servers() {
	local keys=/home/tester/.ssh
	as_tester mkdir -m 700 "$keys"
	as_tester ssh-keygen -q -t ed25519 -N '' -f "$keys/id_ed25519"
	ssh-keygen -q -t ed25519 -N '' -f /run/host_key
	put "$keys/known_hosts" "[$OUTSIDE4]:2222 $(cat /run/host_key.pub)"
	echo "me@mine.test $(cat "$keys/id_ed25519.pub")" >/run/allowed_signers
	make_certificate /run/git git.test
	mkdir -p /run/sshd "$SERVED"

	background sshd "${OUTSIDE[@]}" /usr/sbin/sshd -D -e -f /dev/null -p 2222 -h /run/host_key -o PidFile=none \
		-o "AuthorizedKeysFile=$keys/id_ed25519.pub" -o StrictModes=no -o KexAlgorithms=curve25519-sha256
	background git "${OUTSIDE[@]}" python3 -B "$SOURCE/tests/agents/git_server.py" /run/git.pem "$OUTSIDE4" "$KEY" "$SERVED"
	eventually socat -u /dev/null "TCP:$OUTSIDE4:2222"
	eventually curl --cacert /run/git.crt "$HTTPS_URL"
}

# make_project BASE-URL: the project is a repository whose origin is $REPOSITORY, and has main and the tag v1.
make_project() {
	REPOSITORY=${PROJECT##*/}.git
	put "$USER_HOME/.git-credentials" "https://me:$KEY@$OUTSIDE4:9443"
	put "$USER_HOME/.gitconfig" '[user]
		name = Me
		email = me@mine.test
		signingKey = /home/tester/.ssh/id_ed25519
		[gpg]
		format = ssh
		[credential]
		helper = store
		[http]
		sslCAInfo = /run/git.crt'
	as_user sh -c "git init -q -b main && git commit -q --allow-empty -m first && git tag v1 &&
		git remote add origin $1/$REPOSITORY && git bundle create -q $USER_HOME/bundle --all"
	git clone -q --bare "$USER_HOME/bundle" "$SERVED/$REPOSITORY"
}

trust_origin() { as_user agent-runc trust --remote origin >/dev/null; }

served() { git -C "$SERVED/$REPOSITORY" -c gpg.ssh.allowedSignersFile=/run/allowed_signers "$@"; }

served_refs() { served for-each-ref --format='%(refname:short)=%(subject)' | paste -s -d ' '; }

# A script that prints where the sandbox can find the HTTPS password, or a line of the private SSH key.
credential_search() {
	key_search
	KEY=$(sed -n 5p /home/tester/.ssh/id_ed25519) key_search
}
