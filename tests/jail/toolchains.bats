#!/usr/bin/env bats
# Programs under the home, laid out as their installers do it.
# shellcheck disable=SC2016

load jail

on_path() { USER_ENV+=("PATH=$(printf '%s:' "$@")$PATH"); }

@test "nvm: node and a global package run, read-only, without the npmrc" {
	local node=$H/.nvm/versions/node/v22.1.0
	put_program "$node/bin/node" 'cat "$(dirname "$(realpath "$1")")/../dependency/index.js"'
	put "$node/lib/node_modules/agent/cli.js" '#!/usr/bin/env node'
	chmod +x "$node/lib/node_modules/agent/cli.js"
	put "$node/lib/node_modules/dependency/index.js" ran
	link ../lib/node_modules/agent/cli.js "$node/bin/agent"
	put "$node/etc/npmrc"
	put "$H/.npmrc"
	on_path "$node/bin"
	prints ran jail agent
	assert_absent "$node/etc/npmrc" "$H/.npmrc"
	run jail touch "$node/bin/node" "$node/lib/new"
	assert_matches 'Read-only.*Read-only'
}

@test "pyenv: a shim finds its version" {
	put_program "$H/.pyenv/shims/python" 'exec ~/.pyenv/libexec/pyenv'
	put_program "$H/.pyenv/libexec/pyenv" 'exec ~/.pyenv/versions/$(cat ~/.pyenv/version)/bin/python'
	put_program "$H/.pyenv/versions/3.12.0/bin/python" 'echo ran'
	put "$H/.pyenv/version" 3.12.0
	put "$H/.pyenv/.git/config"
	on_path "$H/.pyenv/shims"
	prints ran in_jail python
	assert_absent "$H/.pyenv/.git"
}

@test "cargo: rustup finds its toolchain, and the registry's token is absent" {
	put_program "$H/.cargo/bin/rustup" 'exec ~/.rustup/toolchains/$(cat ~/.rustup/settings.toml)/bin/cargo'
	link rustup "$H/.cargo/bin/cargo"
	put "$H/.rustup/settings.toml" stable
	put_program "$H/.rustup/toolchains/stable/bin/cargo" 'echo ran'
	put "$H/.cargo/credentials.toml"
	put "$H/.cargo/config.toml"
	on_path "$H/.cargo/bin"
	prints ran in_jail cargo
	assert_absent "$H"/.cargo/{credentials,config}.toml
}

@test "conda and Go: libraries and sources come along, but not settings or the user's own code" {
	put_program "$H/miniconda/bin/tool" 'cat ~/miniconda/lib/library'
	put_program "$H/sdk/go/bin/go" 'cat ~/sdk/go/src/fmt'
	put_program "$H/go/bin/linter" 'echo linter'
	put "$H/miniconda/lib/library" conda
	put "$H/sdk/go/src/fmt" go
	for path in sdk/go/{VERSION,api/go1.txt} miniconda/{.condarc,conda-meta/state} go/src/private; do put "$H/$path"; done
	on_path "$H/miniconda/bin" "$H/sdk/go/bin" "$H/go/bin"
	prints $'conda\ngo\nlinter' in_jail 'tool; go; linter'
	assert_absent "$H"/miniconda/{.condarc,conda-meta} "$H/go/src"
}

@test "links in ~/.local/bin lead to their installations, and to nothing else in ~/.local/share" {
	local share=$H/.local/share
	put_program "$share/agent/versions/2.0.1" 'echo agent'
	put_program "$share/python/3.12/bin/python3" 'cat ~/.local/share/pipx/venvs/tool/lib/module'
	link "$share/python/3.12/bin/python3" "$share/pipx/venvs/tool/bin/python"
	put_program "$share/pipx/venvs/tool/bin/tool" 'exec ~/.local/share/pipx/venvs/tool/bin/python'
	put "$share/pipx/venvs/tool/lib/module" tool
	link "$share/agent/versions/2.0.1" "$H/.local/bin/agent"
	link ../share/pipx/venvs/tool/bin/tool "$H/.local/bin/tool"
	for path in "$share"/{agent/auth.json,keyrings/login,other/data}; do put "$path"; done
	on_path "$H/.local/bin"
	prints $'agent\ntool' in_jail 'agent; tool'
	assert_absent "$share"/{agent/auth.json,keyrings,other}
}

@test "a command that is not on PATH brings its installation and its interpreter" {
	put_program "$H/lang/bin/interpreter" 'cat ~/.agent/node_modules/code'
	put "$H/.agent/agent" "#!$H/lang/bin/interpreter"
	chmod +x "$H/.agent/agent"
	put "$H/.agent/node_modules/code" ran
	put "$H/.agent/credentials.json"
	prints ran jail "$H/.agent/agent"
	put_program "$H/.agent/look" 'ls ~/.agent'
	prints $'look\nnode_modules' jail "$H/.agent/look"
}

@test "a PATH entry behind links works, as with fnm or Nix" {
	put_program "$H/.fnm/v22/installation/bin/tool" 'echo ran'
	link "$H/.fnm/v22/installation" "$H/.fnm/aliases/default"
	link "$H/.fnm/aliases/default" /run/user/1500/fnm/123
	on_path /run/user/1500/fnm/123/bin
	prints ran in_jail tool
}

@test "a PATH given with --env counts" {
	put_program "$H/tools/bin/tool" 'echo ran'
	prints ran in_jail tool --env "PATH=$H/tools/bin:$PATH"
}

@test "a PATH entry shows programs, not documents, and never the home" {
	put_program "$H/scripts/tool" 'echo ran'
	put "$H/scripts/notes"
	put "$H/diary"
	on_path "$H/scripts" "$H" / . ''
	prints ran in_jail tool
	assert_absent "$H/scripts/notes" "$H/diary"
}

@test "another project with programs on PATH keeps its keys and settings" {
	put_program "$H/infra/bin/deploy" 'echo deploy'
	put_program "$H/shop-2.0/serve" 'echo serve'
	for path in infra/{ssl/server.key,env.d/prod,.env.d/prod} shop-2.0/.env; do put "$H/$path"; done
	on_path "$H/infra/bin" "$H/shop-2.0"
	prints $'deploy\nserve' in_jail 'deploy; serve'
	assert_absent "$H"/infra/{ssl,env.d,.env.d} "$H/shop-2.0/.env"
}

@test "links that one jail leaves in the project do not widen the next" {
	put_program "$H/private/bin/tool" 'echo secret'
	put "$H/private/lib/data"
	put_program tool 'echo ran'
	link "$PROJECT/tool" "$H/.local/bin/tool"
	on_path "$PROJECT/bin" "$PROJECT/node_modules/.bin" "$H/.local/bin"
	prints ran jail tool

	in_jail 'ln -s ~/private/bin bin; ln -sf ~/private/bin/tool tool; mkdir -p node_modules/.bin
		ln -s ~/private/bin/tool node_modules/.bin/other
		printf "#!%s\n" ~/private/bin/tool >script; chmod +x script'
	assert_absent "$H/private"
	for command in ./tool other ./script; do
		prints secret user "$command"
		run -127 jail "$command"
		refute_contains secret
	done
}

@test "nor do links that it leaves in another project, whose bin is on PATH" {
	put "$H/.ssh/key"
	put "$H/diary/entry"
	on_path "$PROJECT/bin" "$PROJECT/tools"
	in_jail 'mkdir bin; ln -s ~/.ssh/key ~/diary/entry ~/diary bin; ln -s ~/diary lib; ln -s ~/diary tools'
	user mkdir ../second
	cd ../second
	assert_absent "$H/.ssh" "$H/diary"
}

@test "a program of the project gets no preset by an installed one's name, wherever the caller stands" {
	put_program "$H/bin/codex" 'echo installed'
	put_program codex 'echo "project $SEEN"'
	put "$H/.config/agent-runc/presets/codex.json" '{"env": ["SEEN=preset"]}'
	cd "$H/bin"
	run jail --project "$PROJECT" ./codex
	assert_line 'project '
	run user "PATH=.:$H/bin:$PATH" agent-jail --project "$PROJECT" codex
	assert_line 'project '
	run jail --project "$PROJECT" --profile codex ./codex
	assert_line 'project preset'
}
