plugindir = $(libdir)/slurm
agentdir = $(libexecdir)/retryd
confdir = $(sysconfdir)/retryd
exampledir = $(datadir)/retryd
completiondir = $(datadir)/bash-completion/completions
toolsdir = $(exampledir)/tools
snakemakedir = $(toolsdir)/snakemake

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) \
	-DAGENT_PATH='"$(agentdir)/retryd-agent"' \
	-DWITNESS_PATH='"$(agentdir)/retryd-witness"' \
	-DPLUGIN_PATH='"$(plugindir)/spank_retryd.so"' \
	-DCONFIG_PATH='"$(confdir)/retryd.conf"' \
	$(SLURM_CFLAGS) $(JANSSON_CFLAGS) $(SYSTEMD_CFLAGS) $(SQLITE_CFLAGS) $(INIH_CFLAGS) $(MUNGE_CFLAGS)
AM_CFLAGS = -std=c11 -fPIC -fstack-protector-strong -pthread $(WARNING_CFLAGS)
ARFLAGS = cr

noinst_LIBRARIES = libcommon.a libdaemon.a

libcommon_a_SOURCES = \
	common/cleanup.h \
	common/clock.c common/clock.h \
	common/errand.c common/errand.h \
	common/error.c common/error.h \
	common/fields.c common/fields.h \
	common/guard_option.c common/guard_option.h \
	common/jitter_option.c common/jitter_option.h \
	common/ledger.c common/ledger.h \
	common/options.c common/options.h \
	common/query.c common/query.h \
	common/rate_option.c common/rate_option.h \
	common/report.c common/report.h \
	common/retry_option.c common/retry_option.h \
	common/site.c common/site.h \
	common/stamp.h \
	common/text.c common/text.h \
	common/timeline.c common/timeline.h \
	common/units.c common/units.h \
	common/wire.c common/wire.h \
	common/witness_map.h

libdaemon_a_SOURCES = \
	daemon/config.c daemon/config.h \
	daemon/isolate.c daemon/isolate.h \
	daemon/log.c daemon/log.h \
	daemon/spool.c daemon/spool.h \
	daemon/agent/brief.c daemon/agent/brief.h \
	daemon/agent/job.c daemon/agent/job.h \
	daemon/agent/merge.c daemon/agent/merge.h \
	daemon/agent/output.c daemon/agent/output.h \
	daemon/agent/pace.c daemon/agent/pace.h \
	daemon/agent/peers.c daemon/agent/peers.h \
	daemon/agent/retry.c daemon/agent/retry.h \
	daemon/check/daemons.c daemon/check/daemons.h \
	daemon/check/findings.c daemon/check/findings.h \
	daemon/check/plugin.c daemon/check/plugin.h \
	daemon/check/plugstack.c daemon/check/plugstack.h \
	daemon/hub/forwarder.c daemon/hub/forwarder.h \
	daemon/hub/link.c daemon/hub/link.h \
	daemon/hub/presume.c daemon/hub/presume.h \
	daemon/hub/roster.c daemon/hub/roster.h \
	daemon/hub/seal.c daemon/hub/seal.h \
	daemon/hub/turns.c daemon/hub/turns.h \
	daemon/hub/watcher.c daemon/hub/watcher.h \
	daemon/retry/decide.c daemon/retry/decide.h \
	daemon/retry/features.c daemon/retry/features.h \
	daemon/retry/limits.c daemon/retry/limits.h \
	daemon/retry/plan.c daemon/retry/plan.h \
	daemon/retry/policy.c daemon/retry/policy.h \
	daemon/retry/siblings.c daemon/retry/siblings.h \
	daemon/server/access.c daemon/server/access.h \
	daemon/server/channel.c daemon/server/channel.h \
	daemon/server/chores.c daemon/server/chores.h \
	daemon/server/connections.c daemon/server/connections.h \
	daemon/server/crowds.c daemon/server/crowds.h \
	daemon/server/fairness.c daemon/server/fairness.h \
	daemon/server/listen.c daemon/server/listen.h \
	daemon/server/offload.c daemon/server/offload.h \
	daemon/server/service.c daemon/server/service.h \
	daemon/server/timer.c daemon/server/timer.h \
	daemon/sizing/estimate.c daemon/sizing/estimate.h \
	daemon/sizing/suggestion.c daemon/sizing/suggestion.h \
	daemon/slurm/accounting.c daemon/slurm/accounting.h \
	daemon/slurm/allowance.c daemon/slurm/allowance.h \
	daemon/slurm/call.c daemon/slurm/call.h \
	daemon/slurm/census.c daemon/slurm/census.h \
	daemon/slurm/controller.c daemon/slurm/controller.h \
	daemon/slurm/hostlist.c daemon/slurm/hostlist.h \
	daemon/slurm/releases.h \
	daemon/slurm/requeue.c daemon/slurm/requeue.h \
	daemon/store/outbox.c daemon/store/outbox.h \
	daemon/store/record.c daemon/store/record.h \
	daemon/store/schema.c daemon/store/schema.h \
	daemon/store/search.c daemon/store/search.h \
	daemon/store/sql.h \
	daemon/store/store.c daemon/store/store.h \
	daemon/summary/metrics.c daemon/summary/metrics.h \
	daemon/summary/summary.c daemon/summary/summary.h \
	daemon/verbs/ask.c daemon/verbs/ask.h \
	daemon/verbs/attempts.c daemon/verbs/attempts.h \
	daemon/verbs/check.c \
	daemon/verbs/explain.c daemon/verbs/explain.h \
	daemon/verbs/history.c \
	daemon/verbs/jobs.c daemon/verbs/jobs.h \
	daemon/verbs/next.c \
	daemon/verbs/report.c \
	daemon/verbs/resubmit.c daemon/verbs/resubmit.h \
	daemon/verbs/retry.c \
	daemon/verbs/sequel.c daemon/verbs/sequel.h \
	daemon/verbs/serve.c \
	daemon/verbs/since.c daemon/verbs/since.h \
	daemon/verbs/sizes.c daemon/verbs/sizes.h \
	daemon/verbs/status.c \
	daemon/verbs/style.c daemon/verbs/style.h \
	daemon/verbs/suggest.c \
	daemon/verbs/table.c daemon/verbs/table.h \
	daemon/verbs/verbs.c daemon/verbs/verbs.h \
	daemon/verbs/why.c \
	daemon/verdict/activity.c daemon/verdict/activity.h \
	daemon/verdict/advice.c daemon/verdict/advice.h \
	daemon/verdict/diagnose.c daemon/verdict/diagnose.h \
	daemon/verdict/evidence.c daemon/verdict/evidence.h \
	daemon/verdict/fold.c daemon/verdict/fold.h \
	daemon/verdict/memory_rules.c daemon/verdict/memory_rules.h \
	daemon/verdict/signature_table.c \
	daemon/verdict/signatures.c daemon/verdict/signatures.h \
	daemon/verdict/verdict.c daemon/verdict/verdict.h

# Never unloaded, because its worker thread lives as long as slurmstepd does.
plugin_PROGRAMS = spank_retryd.so
spank_retryd_so_LDFLAGS = -shared -Wl,-z,nodelete -Wl,--version-script=$(srcdir)/plugin/exports.map
spank_retryd_so_LDADD = libcommon.a $(JANSSON_LIBS)
spank_retryd_so_SOURCES = \
	plugin/agent.c plugin/agent.h \
	plugin/attempt.c plugin/attempt.h \
	plugin/cgroup.c plugin/cgroup.h \
	plugin/client.c plugin/client.h \
	plugin/command_line.c plugin/command_line.h \
	plugin/epilog.c plugin/epilog.h \
	plugin/guard.c plugin/guard.h \
	plugin/heap_flag.c plugin/heap_flag.h \
	plugin/java.c plugin/java.h \
	plugin/jitter.c plugin/jitter.h \
	plugin/kernel_file.c plugin/kernel_file.h \
	plugin/launch.c plugin/launch.h \
	plugin/notice.c plugin/notice.h \
	plugin/oom.c plugin/oom.h \
	plugin/peers.c plugin/peers.h \
	plugin/processes.c plugin/processes.h \
	plugin/rate.c plugin/rate.h \
	plugin/request.c plugin/request.h \
	plugin/rlimit.c plugin/rlimit.h \
	plugin/spank.c \
	plugin/stall.c plugin/stall.h \
	plugin/step.c plugin/step.h \
	plugin/stepd_conf.h \
	plugin/tally.c plugin/tally.h \
	plugin/task_page.c plugin/task_page.h \
	plugin/time_limit.c plugin/time_limit.h \
	plugin/usage.c plugin/usage.h \
	plugin/variables.c plugin/variables.h \
	plugin/waits.c plugin/waits.h \
	plugin/watch.c plugin/watch.h \
	plugin/witness.c plugin/witness.h \
	plugin/worker.c plugin/worker.h

bin_PROGRAMS = retryd
retryd_SOURCES = daemon/main.c
retryd_LDADD = libdaemon.a libcommon.a \
	$(SLURM_LIBS) $(JANSSON_LIBS) $(SYSTEMD_LIBS) $(SQLITE_LIBS) $(INIH_LIBS) $(MUNGE_LIBS)

agent_PROGRAMS = retryd-agent
retryd_agent_SOURCES = daemon/agent/main.c
retryd_agent_LDADD = libdaemon.a libcommon.a $(SLURM_LIBS) $(JANSSON_LIBS) $(INIH_LIBS) $(MUNGE_LIBS)

if HAVE_WITNESS
agent_PROGRAMS += retryd-witness
endif
retryd_witness_SOURCES = witness/main.c
retryd_witness_CPPFLAGS = $(AM_CPPFLAGS) $(BPF_CFLAGS)
retryd_witness_LDADD = libcommon.a $(BPF_LIBS)

$(retryd_witness_OBJECTS): witness.bpf

# -g makes the type information that the loader needs.
witness.bpf: witness/witness.bpf.c common/witness_map.h
	$(AM_V_CC)$(CLANG) -target bpf -O2 -g -Wall -I$(srcdir) $(BPF_CFLAGS) \
		-idirafter /usr/include/x86_64-linux-gnu -c -o $@ $(srcdir)/witness/witness.bpf.c

example_DATA = etc/plugstack.conf
dist_example_DATA = etc/retryd.conf
tools_DATA = etc/tools/batchtools.tmpl
dist_tools_DATA = etc/tools/dask.yaml etc/tools/retryd.R
dist_snakemake_DATA = etc/tools/snakemake/config.yaml etc/tools/snakemake/retryd.py
unit_DATA = etc/retryd.service
dist_unit_DATA = etc/retryd.socket
dist_completion_DATA = etc/completion/retryd
dist_man_MANS = man/retryd.1 man/retryd.conf.5 man/slurm-retryd.7
dist_doc_DATA = README.md docs/admins.md docs/architecture.md docs/development.md \
	docs/diagnosis.md docs/hub.md docs/performance.md docs/protocol.md docs/retries.md \
	docs/security.md docs/sizing.md docs/tools.md docs/users.md

TEMPLATES = etc/plugstack.conf etc/retryd.service etc/tools/batchtools.tmpl
$(TEMPLATES): Makefile etc/plugstack.conf.in etc/retryd.service.in etc/tools/batchtools.tmpl.in
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's|@bindir[@]|$(bindir)|g' -e 's|@docdir[@]|$(docdir)|g' \
		-e 's|@plugindir[@]|$(plugindir)|g' -e 's|@toolsdir[@]|$(toolsdir)|g' $(srcdir)/$@.in >$@

# The site's own copy is never overwritten, and never removed once it has been edited.
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(confdir)"
	test -e "$(DESTDIR)$(confdir)/retryd.conf" || \
		$(INSTALL_DATA) $(srcdir)/etc/retryd.conf "$(DESTDIR)$(confdir)"
uninstall-local:
	! cmp -s $(srcdir)/etc/retryd.conf "$(DESTDIR)$(confdir)/retryd.conf" || \
		rm "$(DESTDIR)$(confdir)/retryd.conf"

CLEANFILES = $(TEMPLATES) witness.bpf
EXTRA_DIST = $(TEMPLATES:=.in) plugin/exports.map witness/witness.bpf.c slurm-retryd.spec

include tests/tests.am
