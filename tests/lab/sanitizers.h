/*
 * Included in every file of a sanitized build, since engines and the jail pass on no ASAN_OPTIONS.
 * The arena is never freed. The status is one of its own, so that a report cannot pass for a failure that a
 * test expects.
 */
#pragma once

/* NOLINTBEGIN: the sanitizers choose these names. */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

__attribute__((weak)) const char *__asan_default_options(void)
{
	return "detect_leaks=0:exitcode=86";
}

__attribute__((weak)) const char *__ubsan_default_options(void)
{
	return "exitcode=86";
}
/* NOLINTEND */
