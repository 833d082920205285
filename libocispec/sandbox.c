#include "libocispec/sandbox.h"

#include "libocispec/table.h"

static const struct json_field landlock_fields[] = {
	JSON_FIELD(oci_landlock, read_only, "readOnly"),
	JSON_FIELD(oci_landlock, writable, "writable"),
	JSON_FIELD(oci_landlock, sockets, "sockets"),
	JSON_FIELD(oci_landlock, own_abstract_sockets, "ownAbstractSockets"),
};
static const struct json_type landlock_type = JSON_OBJECT(oci_landlock, landlock_fields);

static const struct json_field layer_fields[] = {
	JSON_FIELD(oci_layer, covered, "covered", .required = true),
	JSON_FIELD(oci_layer, mode, "mode"),
	JSON_FIELD(oci_layer, uid, "uid"),
	JSON_FIELD(oci_layer, gid, "gid"),
};
static const struct json_type layer_type = JSON_OBJECT(oci_layer, layer_fields);

static const struct json_field kept_fields[] = {
	JSON_FIELD(oci_kept, directory, "directory"),
	JSON_FIELD(oci_kept, automatic, "automatic"),
	JSON_FIELD(oci_kept, project, "project"),
	JSON_FIELD_AS(oci_kept, layers, "layers", JSON_LIST_OF(&layer_type)),
	JSON_FIELD(oci_kept, terms, "terms"),
	JSON_FIELD(oci_kept, trees, "trees"),
	JSON_FIELD(oci_kept, mask, "mask"),
	JSON_FIELD(oci_kept, unmask, "unmask"),
	JSON_FIELD(oci_kept, protect, "protect"),
	JSON_FIELD(oci_kept, unprotect, "unprotect"),
	JSON_FIELD(oci_kept, protected, "protected"),
	JSON_FIELD(oci_kept, overlay, "overlay"),
	JSON_FIELD(oci_kept, applies_at_exit, "appliesAtExit"),
};
const struct json_type oci_kept_type = JSON_OBJECT(oci_kept, kept_fields);

static const struct json_field ceilings_fields[] = {
	JSON_FIELD(oci_ceilings, memory, "memory"),
	JSON_FIELD(oci_ceilings, millicpus, "millicpus"),
	JSON_FIELD(oci_ceilings, pids, "pids"),
};
static const struct json_type ceilings_type = JSON_OBJECT(oci_ceilings, ceilings_fields);

static const struct json_field sandbox_fields[] = {
	JSON_FIELD(oci_sandbox, format, "format"),
	JSON_FIELD(oci_sandbox, profile, "profile"),
	JSON_FIELD(oci_sandbox, confine, "confine"),
	JSON_FIELD(oci_sandbox, capabilities, "capabilities"),
	JSON_FIELD(oci_sandbox, notices, "notices"),
	JSON_FIELD(oci_sandbox, exec.replaced_env, "replacedEnv"),
	JSON_FIELD(oci_sandbox, exec.emptied_env, "emptiedEnv"),
	JSON_FIELD(oci_sandbox, exec.replaced_cwd, "replacedCwd"),
	JSON_FIELD(oci_sandbox, syscalls.deny_list, "syscallGuard"),
	JSON_FIELD(oci_sandbox, syscalls.nested, "nested"),
	JSON_FIELD(oci_sandbox, syscalls.setgid_directories, "setgidDirectories"),
	JSON_FIELD(oci_sandbox, limits.default_pids, "defaultPids"),
	JSON_FIELD_AS(oci_sandbox, limits.ceilings, "ceilings", &ceilings_type),
	JSON_FIELD(oci_sandbox, limits.timeout, "timeout"),
	JSON_FIELD(oci_sandbox, firewall, "firewall"),
	JSON_FIELD_AS(oci_sandbox, gateway, "gateway", JSON_POINTER_TO(&oci_gateway_type)),
	JSON_FIELD_AS(oci_sandbox, agent, "agent", &oci_agent_type),
	JSON_FIELD_AS(oci_sandbox, landlock, "landlock", JSON_POINTER_TO(&landlock_type)),
	JSON_FIELD_AS(oci_sandbox, info, "info", &oci_info_type),
	JSON_FIELD(oci_sandbox, engine_user.directory, "engineUserDirectory"),
	JSON_FIELD(oci_sandbox, engine_user.uid, "engineUserUid"),
	JSON_FIELD(oci_sandbox, engine_user.gid, "engineUserGid"),
	JSON_FIELD(oci_sandbox, shown_on_host, "shownOnHost"),
	JSON_FIELD(oci_sandbox, mirror, "mirror"),
	JSON_FIELD(oci_sandbox, launch.init, "init"),
	JSON_FIELD(oci_sandbox, launch.shell_exit_codes, "shellExitCodes"),
	JSON_FIELD(oci_sandbox, launch.dies_with_runtime, "diesWithRuntime"),
	JSON_FIELD(oci_sandbox, launch.locked_until_started, "lockedUntilStarted"),
	JSON_FIELD(oci_sandbox, launch.ignores_service_manager, "ignoresServiceManager"),
	JSON_FIELD(oci_sandbox, masks_host_files, "masksHostFiles"),
	JSON_FIELD_AS(oci_sandbox, held, "held", JSON_LIST_OF(&oci_kept_type)),
	JSON_FIELD_AS(oci_sandbox, guards, "guards", &oci_guards_type),
	JSON_FIELD_AS(oci_sandbox, kept, "kept", &oci_kept_type),
	JSON_FIELD(oci_sandbox, audit.directory, "audit"),
};
const struct json_type oci_sandbox_type = JSON_OBJECT(oci_sandbox, sandbox_fields);

/* Only the settings that are still read once a container has started need a value. */
void oci_sandbox_upgrade(struct oci_sandbox *sandbox)
{
	if (sandbox->format)
		return;
	sandbox->launch.shell_exit_codes = sandbox->launch.init;
	if (sandbox->gateway) {
		sandbox->gateway->loopback_only = sandbox->gateway->dials_from_host;
		sandbox->gateway->reports_refusals = sandbox->gateway->dials_from_host;
	}
}
