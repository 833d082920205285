/*
 * The "run.oci." annotations, with which engines ask crun for behaviour that the spec has no field for. Each is either
 * honoured or refused, so that a container never runs differently from how it was asked to.
 */
#pragma once

#include "libocispec/config.h"

/* Tells whether the container's processes keep the runtime's supplementary groups (--group-add keep-groups). */
bool oci_keeps_groups(const struct oci_config *config);

/* Fails if an annotation asks for something that this runtime does not do. */
int oci_annotations_check(const struct oci_config *config);
