plugindir = $(libdir)/slurm
agentdir = $(libexecdir)/retryd
confdir = $(sysconfdir)/retryd
exampledir = $(datadir)/retryd
completiondir = $(datadir)/bash-completion/completions
zshdir = $(datadir)/zsh/site-functions
sysusersdir = $(prefix)/lib/sysusers.d
toolsdir = $(exampledir)/tools
monitoringdir = $(exampledir)/monitoring
snakemakedir = $(toolsdir)/snakemake

AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir) \
	-DAGENT_PATH='"$(agentdir)/retryd-agent"' \
	-DSIZE_PATH='"$(agentdir)/retryd-size"' \
	-DRESTORE_PATH='"$(agentdir)/retryd-restore"' \
	-DWITNESS_PATH='"$(agentdir)/retryd-witness"' \
	-DPLUGIN_PATH='"$(plugindir)/spank_retryd.so"' \
	-DCONFIG_PATH='"$(confdir)/retryd.conf"' \
	-DSIGNATURES_PATH='"$(exampledir)/signatures.conf"' \
	$(SLURM_CFLAGS) $(JANSSON_CFLAGS) $(SYSTEMD_CFLAGS) $(SQLITE_CFLAGS) $(INIH_CFLAGS) $(MUNGE_CFLAGS) \
	$(SMARTCOLS_CFLAGS) $(GLIB_CFLAGS)
AM_CFLAGS = -std=c11 -fPIC -fstack-protector-strong -pthread $(WARNING_CFLAGS)
ARFLAGS = cr

noinst_LIBRARIES = libcommon.a librules.a libadapter.a libdaemon.a libcli.a libagent.a

libcommon_a_SOURCES = \
	common/agent_client.c common/agent_client.h \
	common/agent_request.c common/agent_request.h \
	common/agent_socket.c common/agent_socket.h \
	common/cleanup.h \
	common/clock.c common/clock.h \
	common/config.c common/config.h \
	common/criu.c common/criu.h \
	common/daemon.h \
	common/data_limit.c common/data_limit.h \
	common/error.c common/error.h \
	common/exit_status.h \
	common/fields.c common/fields.h \
	common/file_flags.h \
	common/hub_client.c common/hub_client.h \
	common/isolate.c common/isolate.h \
	common/journals.c common/journals.h \
	common/kept_output.c common/kept_output.h \
	common/kernel_log.c common/kernel_log.h \
	common/kernel_parts.c common/kernel_parts.h \
	common/lock.c common/lock.h \
	common/munge.c common/munge.h \
	common/nested_sbatch.c common/nested_sbatch.h \
	common/name_table.h \
	common/owner.h \
	common/plugstack.c common/plugstack.h \
	common/query.c common/query.h \
	common/reasons.c common/reasons.h \
	common/resources.c common/resources.h \
	common/restore.h \
	common/run_folder.h \
	common/safe_file.c common/safe_file.h \
	common/script.c common/script.h \
	common/secrets.c common/secrets.h \
	common/settings.c common/settings.h \
	common/signal_names.c common/signal_names.h \
	common/site.c common/site.h \
	common/size_request.c common/size_request.h \
	common/slot_request.c common/slot_request.h \
	common/snapshot_folder.c common/snapshot_folder.h \
	common/spelling.c common/spelling.h \
	common/spool.c common/spool.h \
	common/stamp.h \
	common/step_plan.c common/step_plan.h \
	common/task_list.c common/task_list.h \
	common/text.c common/text.h \
	common/units.c common/units.h \
	common/wire.c common/wire.h \
	common/options/auto_size.c common/options/auto_size.h \
	common/options/guard.c common/options/guard.h \
	common/options/jitter.c common/options/jitter.h \
	common/options/job_key.c common/options/job_key.h \
	common/options/job_path.c common/options/job_path.h \
	common/options/options.c common/options/options.h \
	common/options/rate.c common/options/rate.h \
	common/options/retry.c common/options/retry.h \
	common/options/retry_on.c common/options/retry_on.h \
	common/options/stall.c common/options/stall.h \
	common/records/action.c common/records/action.h \
	common/records/checkpoint.c common/records/checkpoint.h \
	common/records/cluster.h \
	common/records/evidence.h \
	common/records/facts.h \
	common/records/gpu.c common/records/gpu.h \
	common/records/identity.c common/records/identity.h \
	common/records/files.c common/records/files.h \
	common/records/observation.c common/records/observation.h \
	common/records/outcome.c common/records/outcome.h \
	common/records/output.c common/records/output.h \
	common/records/policy.c common/records/policy.h \
	common/records/report.c common/records/report.h \
	common/records/request.c common/records/request.h \
	common/records/retry.c common/records/retry.h \
	common/records/setup.c common/records/setup.h \
	common/records/submission.c common/records/submission.h \
	common/records/timeline.c common/records/timeline.h \
	common/records/usage.c common/records/usage.h

librules_a_SOURCES = \
	rules/back_off.h \
	rules/changes.c rules/changes.h \
	rules/controller_facts.c rules/controller_facts.h \
	rules/costs.c rules/costs.h \
	rules/efficiency.c rules/efficiency.h \
	rules/event.c rules/event.h \
	rules/forecast.c rules/forecast.h \
	rules/merge.c rules/merge.h \
	rules/privacy.c rules/privacy.h \
	rules/slices.c rules/slices.h \
	rules/summary.c rules/summary.h \
	rules/would_have.c rules/would_have.h \
	rules/files/fate.c rules/files/fate.h \
	rules/files/leftovers.c rules/files/leftovers.h \
	rules/files/likely_checkpoint.c rules/files/likely_checkpoint.h \
	rules/files/touched.c rules/files/touched.h \
	rules/array/brief.c rules/array/brief.h \
	rules/array/groups.c rules/array/groups.h \
	rules/array/learning.c rules/array/learning.h \
	rules/array/shape.c rules/array/shape.h \
	rules/array/spread.c rules/array/spread.h \
	rules/array/stampede.c rules/array/stampede.h \
	rules/array/tasks.c rules/array/tasks.h \
	rules/nodes/drain.c rules/nodes/drain.h \
	rules/nodes/evidence.c rules/nodes/evidence.h \
	rules/nodes/ranking.c rules/nodes/ranking.h \
	rules/nodes/score.c rules/nodes/score.h \
	rules/nodes/sighting.c rules/nodes/sighting.h \
	rules/nodes/usual.c rules/nodes/usual.h \
	rules/output/blocks.c rules/output/blocks.h \
	rules/output/cause.c rules/output/cause.h \
	rules/output/counters.c rules/output/counters.h \
	rules/output/deaths.c rules/output/deaths.h \
	rules/output/lines.c rules/output/lines.h \
	rules/output/signatures.c rules/output/signatures.h \
	rules/retry/accounting_limits.c rules/retry/accounting_limits.h \
	rules/retry/avoid.c rules/retry/avoid.h \
	rules/retry/change.c rules/retry/change.h \
	rules/retry/count.c rules/retry/count.h \
	rules/retry/decide.c rules/retry/decide.h \
	rules/retry/driver.c rules/retry/driver.h \
	rules/retry/extension.c rules/retry/extension.h \
	rules/retry/features.c rules/retry/features.h \
	rules/retry/gres.c rules/retry/gres.h \
	rules/retry/job_limits.c rules/retry/job_limits.h \
	rules/retry/limits.c rules/retry/limits.h \
	rules/retry/machine.c rules/retry/machine.h \
	rules/retry/names.c rules/retry/names.h \
	rules/retry/plan.c rules/retry/plan.h \
	rules/retry/policy.c rules/retry/policy.h \
	rules/retry/siblings.c rules/retry/siblings.h \
	rules/retry/start_window.c rules/retry/start_window.h \
	rules/sizing/auto_size.c rules/sizing/auto_size.h \
	rules/sizing/estimate.c rules/sizing/estimate.h \
	rules/sizing/ladder.c rules/sizing/ladder.h \
	rules/sizing/suggestion.c rules/sizing/suggestion.h \
	rules/verdict/activity.c rules/verdict/activity.h \
	rules/verdict/advice.c rules/verdict/advice.h \
	rules/verdict/diagnose.c rules/verdict/diagnose.h \
	rules/verdict/evidence.c rules/verdict/evidence.h \
	rules/verdict/file_rules.c rules/verdict/file_rules.h \
	rules/verdict/gpu_rules.c rules/verdict/gpu_rules.h \
	rules/verdict/memory_rules.c rules/verdict/memory_rules.h \
	rules/verdict/program_rules.c rules/verdict/program_rules.h \
	rules/verdict/slice_rules.c rules/verdict/slice_rules.h \
	rules/verdict/verdict.c rules/verdict/verdict.h \
	rules/verdict/xid.c rules/verdict/xid.h

libadapter_a_SOURCES = \
	slurm/accounting.c slurm/accounting.h \
	slurm/alloc_nodes.c slurm/alloc_nodes.h \
	slurm/call.c slurm/call.h \
	slurm/claims.c slurm/claims.h \
	slurm/cluster.c slurm/cluster.h \
	slurm/controller.c slurm/controller.h \
	slurm/gpu_order.c slurm/gpu_order.h \
	slurm/hostlist.c slurm/hostlist.h \
	slurm/job_facts.c slurm/job_facts.h \
	slurm/job_fields.c slurm/job_fields.h \
	slurm/job_list.c slurm/job_list.h \
	slurm/job_paths.c slurm/job_paths.h \
	slurm/queue.c slurm/queue.h \
	slurm/releases.h \
	slurm/requeue.c slurm/requeue.h \
	slurm/rows.c slurm/rows.h \
	slurm/setup.c slurm/setup.h \
	slurm/timeout.h

libdaemon_a_SOURCES = \
	daemon/child.c daemon/child.h \
	daemon/history.c daemon/history.h \
	daemon/late_facts.c daemon/late_facts.h \
	daemon/log.c daemon/log.h \
	daemon/munge_helper.c daemon/munge_helper.h \
	daemon/serve.c \
	daemon/user.c daemon/user.h \
	daemon/watcher.c daemon/watcher.h \
	daemon/events/runner.c daemon/events/runner.h \
	daemon/hub/dead_nodes.c daemon/hub/dead_nodes.h \
	daemon/hub/node_failure.c daemon/hub/node_failure.h \
	daemon/hub/node_service.c daemon/hub/node_service.h \
	daemon/hub/node_versions.c daemon/hub/node_versions.h \
	daemon/hub/start_slots.c daemon/hub/start_slots.h \
	daemon/hub/suspects.c daemon/hub/suspects.h \
	daemon/server/access.c daemon/server/access.h \
	daemon/server/channel.c daemon/server/channel.h \
	daemon/server/connection_limits.c daemon/server/connection_limits.h \
	daemon/server/connections.c daemon/server/connections.h \
	daemon/server/forwarder.c daemon/server/forwarder.h \
	daemon/server/listen.c daemon/server/listen.h \
	daemon/server/loop.c daemon/server/loop.h \
	daemon/server/maintenance.c daemon/server/maintenance.h \
	daemon/server/role.c daemon/server/role.h \
	daemon/server/service.c daemon/server/service.h \
	daemon/store/awaiting.c daemon/store/awaiting.h \
	daemon/store/brief_table.c daemon/store/brief_table.h \
	daemon/store/cost_table.c daemon/store/cost_table.h \
	daemon/store/event_queue.c daemon/store/event_queue.h \
	daemon/store/node_table.c daemon/store/node_table.h \
	daemon/store/outbox.c daemon/store/outbox.h \
	daemon/store/record.c daemon/store/record.h \
	daemon/store/schema.c daemon/store/schema.h \
	daemon/store/search.c daemon/store/search.h \
	daemon/store/sql.h \
	daemon/store/store.c daemon/store/store.h

libcli_a_SOURCES = \
	cli/ask.c cli/ask.h \
	cli/attempts.c cli/attempts.h \
	cli/check.c \
	cli/explain.c cli/explain.h \
	cli/filters.c cli/filters.h \
	cli/history.c \
	cli/job_names.c cli/job_names.h \
	cli/job_search.c cli/job_search.h \
	cli/jobs.c cli/jobs.h \
	cli/metrics.c cli/metrics.h \
	cli/next.c \
	cli/nodes.c \
	cli/old_output.c cli/old_output.h \
	cli/present.c cli/present.h \
	cli/refusals.c cli/refusals.h \
	cli/report.c \
	cli/report_text.c cli/report_text.h \
	cli/resubmit.c cli/resubmit.h \
	cli/retry.c \
	cli/retry_args.c cli/retry_args.h \
	cli/running.c cli/running.h \
	cli/savings.c cli/savings.h \
	cli/serve.c \
	cli/sizes.c cli/sizes.h \
	cli/status.c \
	cli/story.c cli/story.h \
	cli/style.c cli/style.h \
	cli/suggest.c \
	cli/table.c cli/table.h \
	cli/verbs.c cli/verbs.h \
	cli/why.c \
	cli/array/fetch.c cli/array/fetch.h \
	cli/array/lines.c cli/array/lines.h \
	cli/array/screen.c cli/array/screen.h \
	cli/array/use.c cli/array/use.h \
	cli/check/daemons.c cli/check/daemons.h \
	cli/check/findings.c cli/check/findings.h \
	cli/check/plugin.c cli/check/plugin.h \
	cli/check/site.c cli/check/site.h \
	cli/check/snapshots.c cli/check/snapshots.h

libagent_a_SOURCES = \
	agent/array.c agent/array.h \
	agent/attempt.c agent/attempt.h \
	agent/call.c agent/call.h \
	agent/changes.c agent/changes.h \
	agent/checkpoint.c agent/checkpoint.h \
	agent/earlier_attempts.c agent/earlier_attempts.h \
	agent/ending.c agent/ending.h \
	agent/evidence.c agent/evidence.h \
	agent/extension.c agent/extension.h \
	agent/first_read.c agent/first_read.h \
	agent/history.c agent/history.h \
	agent/job.c agent/job.h \
	agent/journal.c agent/journal.h \
	agent/listing.c agent/listing.h \
	agent/notice.c agent/notice.h \
	agent/output.c agent/output.h \
	agent/past.c agent/past.h \
	agent/peers.c agent/peers.h \
	agent/progress.c agent/progress.h \
	agent/prompt_start.c agent/prompt_start.h \
	agent/retry.c agent/retry.h \
	agent/slot_file.c agent/slot_file.h \
	agent/steps.c agent/steps.h \
	agent/time_limit.c agent/time_limit.h \
	agent/files/expectations.c agent/files/expectations.h \
	agent/files/folder.c agent/files/folder.h \
	agent/files/kernel_record.c agent/files/kernel_record.h \
	agent/files/list_file.c agent/files/list_file.h \
	agent/files/neighbours.c agent/files/neighbours.h \
	agent/files/open_files.c agent/files/open_files.h \
	agent/files/survey.c agent/files/survey.h \
	agent/files/tracker.c agent/files/tracker.h \
	agent/files/undo.c agent/files/undo.h \
	agent/files/yields.c agent/files/yields.h \
	agent/gpu/faults.c agent/gpu/faults.h \
	agent/gpu/nvml.c agent/gpu/nvml.h \
	agent/gpu/nvml_types.h \
	agent/gpu/sampler.c agent/gpu/sampler.h \
	agent/snapshot/dump.c agent/snapshot/dump.h \
	agent/snapshot/hold.c agent/snapshot/hold.h \
	agent/snapshot/inventory.c agent/snapshot/inventory.h \
	agent/snapshot/snapshot.c agent/snapshot/snapshot.h \
	agent/step/accumulate.c agent/step/accumulate.h \
	agent/step/cgroup.c agent/step/cgroup.h \
	agent/step/clues.c agent/step/clues.h \
	agent/step/guard.c agent/step/guard.h \
	agent/step/heap_flag.c agent/step/heap_flag.h \
	agent/step/kernel_file.c agent/step/kernel_file.h \
	agent/step/oom.c agent/step/oom.h \
	agent/step/processes.c agent/step/processes.h \
	agent/step/programs.c agent/step/programs.h \
	agent/step/reserve.c agent/step/reserve.h \
	agent/step/sampler.c agent/step/sampler.h \
	agent/step/signals.c agent/step/signals.h \
	agent/step/stall.c agent/step/stall.h \
	agent/step/stall_limit.c agent/step/stall_limit.h \
	agent/step/state.h \
	agent/step/usage.c agent/step/usage.h \
	agent/step/waits.c agent/step/waits.h \
	agent/step/witness.c agent/step/witness.h

# Never unloaded, because sbatch calls it as it exits. Every step loads it twice, so it is kept to few
# pages and few mappings.
plugin_PROGRAMS = spank_retryd.so
spank_retryd_so_LDFLAGS = -shared -Wl,-z,nodelete,-z,noseparate-code \
	-Wl,--version-script=$(srcdir)/plugin/exports.map
spank_retryd_so_LDADD = libcommon.a $(JANSSON_LIBS)
spank_retryd_so_SOURCES = \
	plugin/agent.c plugin/agent.h \
	plugin/hook.c plugin/hook.h \
	plugin/launch.c plugin/launch.h \
	plugin/notice.c plugin/notice.h \
	plugin/precedence.c plugin/precedence.h \
	plugin/request.c plugin/request.h \
	plugin/site_line.c plugin/site_line.h \
	plugin/spank.c \
	plugin/stepd_conf.h \
	plugin/variables.c plugin/variables.h \
	plugin/step/attempt.c plugin/step/attempt.h \
	plugin/step/guard.c plugin/step/guard.h \
	plugin/step/job_letters.c plugin/step/job_letters.h \
	plugin/step/job_memory.c plugin/step/job_memory.h \
	plugin/step/observe.c plugin/step/observe.h \
	plugin/step/rate.c plugin/step/rate.h \
	plugin/step/reconcile.c plugin/step/reconcile.h \
	plugin/step/step.c plugin/step/step.h \
	plugin/submit/auto_size.c plugin/submit/auto_size.h \
	plugin/submit/client.c plugin/submit/client.h \
	plugin/submit/command_line.c plugin/submit/command_line.h \
	plugin/submit/helper.c plugin/submit/helper.h \
	plugin/submit/slurm_options.c plugin/submit/slurm_options.h \
	plugin/submit/wait.c plugin/submit/wait.h \
	plugin/task/jitter.c plugin/task/jitter.h \
	plugin/task/output_files.c plugin/task/output_files.h \
	plugin/task/restore.c plugin/task/restore.h \
	plugin/task/rlimit.c plugin/task/rlimit.h \
	plugin/task/task_page.c plugin/task/task_page.h

bin_PROGRAMS = retryd
retryd_SOURCES = cli/main.c
retryd_LDADD = libcli.a libdaemon.a librules.a libadapter.a libcommon.a \
	$(SMARTCOLS_LIBS) $(SLURM_LIBS) $(JANSSON_LIBS) $(SYSTEMD_LIBS) $(SQLITE_LIBS) $(INIH_LIBS) $(MUNGE_LIBS) $(GLIB_LIBS)

agent_PROGRAMS = retryd-agent
retryd_agent_SOURCES = agent/main.c
retryd_agent_LDADD = libagent.a librules.a libadapter.a libcommon.a \
	$(SLURM_LIBS) $(JANSSON_LIBS) $(INIH_LIBS) $(MUNGE_LIBS) $(GLIB_LIBS)

agent_PROGRAMS += retryd-size
retryd_size_SOURCES = cli/size_main.c
retryd_size_LDADD = libcli.a librules.a libadapter.a libcommon.a \
	$(SLURM_LIBS) $(JANSSON_LIBS) $(INIH_LIBS) $(MUNGE_LIBS) $(GLIB_LIBS)

agent_PROGRAMS += retryd-restore
retryd_restore_SOURCES = restore/init.c restore/main.c restore/roles.h restore/task.c
retryd_restore_LDADD = libcommon.a $(JANSSON_LIBS) $(GLIB_LIBS)

agent_PROGRAMS += retryd-mail
retryd_mail_SOURCES = mail/letter.c mail/letter.h mail/main.c
retryd_mail_CPPFLAGS = $(AM_CPPFLAGS) $(CURL_CFLAGS)
retryd_mail_LDADD = libcommon.a $(JANSSON_LIBS) $(CURL_LIBS)

if HAVE_WITNESS
agent_PROGRAMS += retryd-witness
endif
retryd_witness_SOURCES = bpf/loader.c bpf/witness_map.h
retryd_witness_CPPFLAGS = $(AM_CPPFLAGS) $(BPF_CFLAGS)
retryd_witness_LDADD = libcommon.a $(BPF_LIBS)

$(retryd_witness_OBJECTS): witness.bpf

BPF_FILES = bpf/witness.bpf.c bpf/files.bpf.h bpf/files_map.h bpf/guard.bpf.h bpf/members.bpf.h bpf/registers.bpf.h

# -g makes the type information that the loader needs. Clang 20's own instruction set needs Linux 5.12.
witness.bpf: $(BPF_FILES) bpf/witness_map.h common/file_flags.h
	$(AM_V_CC)$(CLANG) -target bpf -mcpu=v1 -O2 -g -Wall -I$(srcdir) $(BPF_CFLAGS) $(BPF_TARGET_CFLAGS) \
		-c -o $@ $(srcdir)/bpf/witness.bpf.c

example_DATA = etc/plugstack.conf
dist_example_DATA = etc/retryd.conf etc/signatures.conf
tools_DATA = etc/tools/batchtools.tmpl
dist_tools_DATA = etc/tools/dask.yaml etc/tools/nextflow.config etc/tools/retryd.R etc/tools/retryd_dask.py etc/tools/retryd_submitit.py
dist_snakemake_DATA = etc/tools/snakemake/config.yaml etc/tools/snakemake/retryd.py
dist_monitoring_DATA = etc/monitoring/alerts.yml etc/monitoring/grafana.json
unit_DATA = etc/retryd.service
dist_unit_DATA = etc/retryd.socket
dist_completion_DATA = etc/completion/retryd
dist_zsh_DATA = etc/completion/_retryd
dist_man_MANS = man/retryd.1 man/retryd.conf.5 man/slurm-retryd.7 man/retryd-protocol.7
dist_doc_DATA = README.md CHANGELOG.md docs/admins.md docs/development.md docs/install.md docs/performance.md \
	docs/retries.md docs/security.md docs/users.md

TEMPLATES = etc/plugstack.conf etc/retryd.service etc/tools/batchtools.tmpl
$(TEMPLATES): Makefile etc/plugstack.conf.in etc/retryd.service.in etc/tools/batchtools.tmpl.in
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SED) -e 's|@bindir[@]|$(bindir)|g' -e 's|@docdir[@]|$(docdir)|g' \
		-e 's|@plugindir[@]|$(plugindir)|g' -e 's|@toolsdir[@]|$(toolsdir)|g' $(srcdir)/$@.in >$@

# The site's own copy is never overwritten, and never removed once it has been edited.
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(sysusersdir)"
	$(INSTALL_DATA) $(srcdir)/etc/retryd.sysusers "$(DESTDIR)$(sysusersdir)/retryd.conf"
	$(MKDIR_P) "$(DESTDIR)$(confdir)"
	test -e "$(DESTDIR)$(confdir)/retryd.conf" || \
		$(INSTALL_DATA) $(srcdir)/etc/retryd.conf "$(DESTDIR)$(confdir)"
uninstall-local:
	rm -f "$(DESTDIR)$(sysusersdir)/retryd.conf"
	! cmp -s $(srcdir)/etc/retryd.conf "$(DESTDIR)$(confdir)/retryd.conf" || \
		rm "$(DESTDIR)$(confdir)/retryd.conf"

CLEANFILES = $(TEMPLATES) witness.bpf
EXTRA_DIST = $(TEMPLATES:=.in) etc/retryd.sysusers plugin/exports.map $(BPF_FILES) slurm-retryd.spec

include tests/tests.am
