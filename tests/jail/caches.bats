#!/usr/bin/env bats
# Package and compiler caches, which outlive a run.
# shellcheck disable=SC2016

load jail

setup() {
	enter_new_project
	put package.json {}
}

cached() { jail "$@" sh -c 'cat ~/.npm/file 2>/dev/null; true'; }
cache() { jail "$@" sh -c 'mkdir -p ~/.npm; echo kept >~/.npm/file'; }

@test "a cache lasts for its own project, and is neither the host's nor another project's" {
	put "$H/.npm/file"
	put "$H/.cache/ccache/file"
	prints '' cached
	prints '' cache 2>&1
	in_jail 'echo object >~/.cache/ccache/file'
	prints $'kept\nobject' in_jail 'cat ~/.npm/file ~/.cache/ccache/file'
	prints $'secret\nsecret' cat "$H"/{.npm,.cache/ccache}/file

	user mkdir ../other
	prints '' cached --project ../other
	prints '' jail --project ../other --ro "$H/.local" sh -c 'grep -Rl kept ~/.local/state/*/caches 2>/dev/null; true'

	cd ..
	mv project renamed
	user mkdir project
	prints kept cached --project renamed
	prints '' cached --project project
}

@test "a run whose changes may be thrown away neither reads nor fills the caches" {
	cache
	for flag in --review --lockdown --caches=false --disk=1G; do
		prints '' cached "$flag"
		jail "$flag" sh -c 'mkdir -p ~/.npm; echo changed >~/.npm/file'
	done
	prints kept cached
}

@test "caches above the cap are emptied, even if the sandbox hides their size" {
	for ending in true 'chmod 0 ~/.npm/big'; do
		cache --cache-size 1M
		prints kept cached --cache-size 1M
		run in_jail "mkdir ~/.npm/big; head -c 2M /dev/zero >~/.npm/big/file; $ending" --cache-size 1M
		assert_success
		assert_contains 'grown past 1M'
		prints '' cached
	done
}

@test "clear-caches removes one project's caches or all, follows no link, and spares a running jail's" {
	put ../other/package.json {}
	cache
	cache --project ../other
	in_jail 'ln -s "$PWD" ~/.npm/link; mkdir -p ~/.npm/a/b; chmod -w ~/.npm/a'
	user agent-runc clear-caches
	[[ -e package.json ]]
	prints '' cached
	prints kept cached --project ../other

	start jail sh -c 'touch up; until [ -e go ]; do sleep .05; done'
	eventually test -e up
	run user agent-runc clear-caches --all
	touch go
	wait "$STARTED"
	assert_refused 'a running jail uses'
	prints '' cached --project ../other
}
