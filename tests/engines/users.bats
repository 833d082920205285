#!/usr/bin/env bats
# Docker as a developer uses it: without root, with a second user, "docker cp", Compose and a dev container.
# shellcheck disable=SC2016

load engines

setup_file() {
	start_engine docker
	load_image "$(people_image)"
}

setup() {
	cd "$(new_dir tester)" || return
	admit_tester
}

teardown() { docker ps --all --quiet | xargs --no-run-if-empty docker rm --force >/dev/null; }

need_slow() { [[ ${SLOW-} ]] || skip "needs $1: set SLOW=1"; }

IN_PROJECT=(--runtime agent-runc --network none --workdir /workspace)
start_box() { docker run --detach --name box "${IN_PROJECT[@]}" -v "$PWD:/workspace" "$PEOPLE" sleep 1000; }

@test "an exec as another user has a home, and owns the project as the first user does" {
	echo secret | as_tester tee .env file >/dev/null
	start_box
	prints 0 docker exec box stat -c %u file
	prints '/home/user 1000' docker exec --user user box sh -ec 'echo >>~/.profile; echo more >>file; mkdir new
		cat .env; touch new/file; chmod +x new/file; echo $HOME $(stat -c %u file)'
	prints '/tmp' docker exec --user 1234 box sh -ec 'touch ~/written other; echo $HOME'
	prints 0 docker exec box sh -ec 'echo >>new/file; stat -c %u file'
	prints 'tester 755' stat -c '%U %a' new/file
}

@test "docker cp reaches scratch space, both ways and after a restart, and leaves no mount" {
	start_box
	for text in first second; do
		echo $text >file
		refute docker exec box test -e /tmp/file
		docker cp file box:/tmp/file
		prints $text docker exec box sh -c 'cat /tmp/file; cp /tmp/file /root/back'
		docker cp box:/root/back back
		prints $text cat back
		docker restart --time 0 box
	done
	docker rm --force box
	refute grep ' /var/lib/docker/.* scratch ' /proc/self/mountinfo
}

@test "the owner's trust counts only while the owner may use Docker" {
	echo '{"env": ["TRUSTED=yes"]}' | as_tester tee .agent-runc.json
	as_tester agent-runc trust
	local show=(docker run --rm "${IN_PROJECT[@]}" -v "$PWD:/workspace" "$PEOPLE" sh -c 'echo "[$TRUSTED]"')
	prints '[yes]' "${show[@]}"
	sed -i '/^engine-users:/s/tester//' /etc/group
	run -0 "${show[@]}"
	assert_line '[]'
	assert_contains 'as root unless'
}

@test "the owner applies held changes and reads the audit log, and is told what needs root" {
	local id
	docker run --rm "${IN_PROJECT[@]}" -v "$PWD:/workspace" "$PEOPLE" \
		sh -c 'mkdir .vscode; echo held >.vscode/tasks.json'
	refute test -e .vscode/tasks.json
	as_tester agent-runc sandbox apply --protected
	prints held cat .vscode/tasks.json
	prints '' find /home/tester/.local ! -user tester

	id=$(start_box)
	run as_tester agent-runc sandbox publish 8080
	assert_refused sudo
	docker rm --force box
	eventually as_tester agent-runc audit "$id"
	prints "$(agent-runc audit "$id")" as_tester agent-runc audit "$id"

	sed -i '/^engine-users:/s/tester//' /etc/group
	id=$(start_box)
	docker rm --force box
	run as_tester agent-runc audit "$id"
	assert_refused sudo
}

@test "the owner allows a host to a running container, and an exec alone allows nothing" {
	local id fetch=(docker exec box wget -qO- "http://$OUTSIDE4/")
	id=$(docker run --detach --name box --runtime agent-runc -v "$PWD:/workspace" "$PEOPLE" sleep 1000)
	run docker exec box /run/agent-runc-allow "$OUTSIDE4:80"
	assert_contains 'asked for nothing'

	sed -i '/^engine-users:/s/tester//' /etc/group
	as_tester mkdir -p /home/tester/.local/state/agent-runc/allow
	echo "$OUTSIDE4:80" | as_tester tee "/home/tester/.local/state/agent-runc/allow/$id"
	run docker exec box /run/agent-runc-allow
	assert_contains "not in Docker's group"
	refute "${fetch[@]}"

	admit_tester
	as_tester agent-runc sandbox allow --save "$OUTSIDE4:80"
	prints outside "${fetch[@]}"
	grep -F "$OUTSIDE4:80" .agent-runc.json
}

@test "Compose: an app finds its database after one step without root" {
	need_slow 'Docker Compose'
	need_tool compose
	as_tester tee compose.yaml <<-END
		services:
		  db: {image: "$PEOPLE", command: [httpd, -f, -p, "5432", -h, /www]}
		  app:
		    {image: "$PEOPLE", runtime: agent-runc, volumes: [".:/workspace"], working_dir: /workspace, depends_on: [db]}
	END
	local query=(as_tester "$LAB_CACHE/compose/bin/docker-compose" -p shop run --rm -T app wget -qO- http://db:5432/)
	echo '{"allow": ["db:5432"]}' | as_tester tee .agent-runc.json
	run "${query[@]}"
	assert_contains "bad address"
	as_tester agent-runc trust
	run -0 "${query[@]}"
	assert_line inside
}

@test "a dev container's remoteUser runs its postCreateCommand" {
	need_slow 'the devcontainers CLI'
	as_tester tee .devcontainer.json <<-END
		{"image": "$PEOPLE", "runArgs": ["--runtime=agent-runc"], "remoteUser": "user", "updateRemoteUserUID": false,
		 "postCreateCommand": "id -un >created && touch ~/created"}
	END
	local devcontainer=(as_tester "$LAB_CACHE/npm/devcontainer/bin/devcontainer")
	"${devcontainer[@]}" up --workspace-folder .
	prints user cat created
	"${devcontainer[@]}" exec --workspace-folder . test -e /home/user/created
	refute "${devcontainer[@]}" exec --workspace-folder . sh -c 'grep "^CapBnd:.*[1-9]" /proc/self/status'
}
