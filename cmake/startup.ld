/* SPDX-License-Identifier: MIT */
/* Written by scripts/order-startup. A name that is stale or missing costs only time. */
SECTIONS { .text.stat : { *crt*.o(.text) *(.text.startup.main
.text.account_advance .text.account_can_count .text.account_read .text.add_cell .text.add_cgroup
.text.add_counts .text.add_decimal .text.add_derived .text.add_derived_unit .text.add_digits
.text.add_event .text.add_helper .text.add_marks .text.add_name .text.add_notes .text.add_place
.text.add_range .text.add_readings .text.add_ring .text.add_seconds .text.add_site .text.add_spread
.text.add_time .text.add_title .text.add_unit .text.add_up_rows .text.add_value .text.append_groups
.text.apply .text.arena_alloc .text.arena_free .text.arena_printf .text.arena_strdup
.text.arena_strndup .text.arm_check_common_event .text.assign_cgroups .text.at_most_one
.text.attach .text.can_do_without_kernel* .text.census_release .text.close_groups_from
.text.close_run .text.command_dispatch .text.command_parse .text.compare_divisors
.text.compare_entries .text.compare_names .text.compare_reasons .text.compare_rows .text.conclude
.text.control_close .text.count_cores .text.counters_begin_run .text.counters_describe_workload
.text.counters_note_start .text.counters_now .text.counters_place .text.counters_read_sites
.text.cpuset_free .text.cpuset_parse .text.cputime_release .text.deliver_total*
.text.derivation_apply .text.derivation_free .text.derivation_prepare .text.describe_row*
.text.describe_series .text.descriptors_of .text.destination_close .text.destination_has_contents
.text.destination_open .text.destination_write .text.destination_write_all .text.digits_add_seconds
.text.digits_group .text.draft_add_generic .text.draft_add_instance .text.draft_begin
.text.draft_commit .text.escape_plain .text.escape_plain_bytes .text.escape_quote_field
.text.evaluation_free .text.event_list_add_extras .text.event_list_build .text.event_make_attr
.text.event_source_add .text.event_source_free .text.event_source_resolve .text.extend
.text.feed_drain .text.feed_follow .text.feed_init .text.feed_release .text.feed_skip_ended
.text.file_exists .text.file_read .text.file_read_all .text.file_read_int .text.find
.text.find_divisor .text.flush .text.folder_list .text.follower_add .text.follower_audit
.text.follower_catch_up .text.follower_init .text.follower_open .text.follower_release
.text.footnotes_add_due .text.footnotes_free .text.footnotes_refer .text.footnotes_start_again
.text.frame_counts .text.frame_sensors .text.generic_find .text.generic_role .text.grid_add_cells
.text.grid_add_row .text.grid_arrange .text.grid_end_cell .text.grid_free .text.grid_start
.text.has_contradiction .text.hotplug_may_add_cpus .text.hotplug_note_start
.text.hwt_counters_close .text.hwt_counters_fd .text.hwt_counters_open .text.hwt_counters_read
.text.hwt_counters_runs_left .text.hwt_counters_service .text.hwt_events_add .text.hwt_events_free
.text.hwt_events_new .text.hwt_events_size .text.hwt_freq_close .text.hwt_status_name
.text.hwt_workload_free .text.hwt_workload_new .text.hwt_workload_start .text.hwt_workload_wait
.text.idmap_add .text.idmap_find .text.idmap_free .text.idmap_remove .text.is_counted_at
.text.is_unplaced .text.job_begin_output .text.job_check .text.job_check_counters .text.job_finish
.text.job_prepare .text.job_print .text.job_read .text.join_free .text.knows_no_level
.text.labels_compare .text.labels_set_number .text.labels_set_text .text.labels_text
.text.leave_to_arena .text.ledger_add_sheet .text.ledger_init .text.ledger_lay_out
.text.ledger_read .text.ledger_release .text.line_scan_value .text.line_value .text.list_has_word
.text.list_pmus .text.log_line .text.loop_await_workload .text.loop_init .text.loop_next
.text.loop_release .text.loop_watch_freq .text.loop_watch_input .text.machine_hypervisor
.text.machine_init .text.machine_release .text.main .text.make .text.make_attr
.text.match_has_prefix .text.meta_describe .text.meta_name_command .text.meta_name_rank
.text.meta_texts_release .text.metric_catalogue_free .text.metric_source_add_options
.text.metric_source_free .text.metric_source_resolve .text.modifiers_apply .text.modifiers_inherit
.text.number_parse_int .text.number_scan_u64 .text.open_as .text.open_dummy .text.open_formatted
.text.opener_explain .text.opener_init .text.opener_open .text.opener_release .text.option_add_text
.text.option_set_text .text.options_copy .text.options_parse .text.options_split_programs
.text.output_begin .text.output_close .text.output_frame .text.output_open
.text.output_probe_terminal .text.panel_free .text.parse_letters .text.parse_whole_event
.text.perf_add_event .text.perf_add_started .text.perf_add_value .text.perf_close
.text.perf_close_range .text.perf_csv_frame .text.perf_derived_decimals .text.perf_has_cgroups
.text.perf_has_derived .text.perf_map .text.perf_missing_value .text.perf_now_ns .text.perf_open
.text.perf_read .text.perf_running_ns .text.perf_running_percent .text.perf_same_figures
.text.perf_unit .text.perf_unmap .text.permissions_allow .text.permissions_of .text.pivot_free
.text.place_columns .text.place_of .text.place_on_cpus .text.place_on_thread .text.plan_make
.text.plan_release .text.plan_takes_counter .text.pmu_core_design .text.pmu_has_core
.text.pmu_hybrid_cores .text.pmu_list_free .text.process_free_descriptors
.text.process_new_workload .text.process_reserve_standard_fds .text.process_set_up
.text.process_take_signal .text.progress_begin .text.progress_erase .text.rank_check_path
.text.rank_from_environment .text.reach_binding_pmu .text.reach_find .text.reach_free
.text.read_and_close* .text.read_cpus .text.read_frame .text.reading_degrade
.text.reading_set_whole .text.reap .text.record_decode .text.record_peek_time
.text.record_prepare_attr .text.refusal_diagnose .text.regions_free .text.regions_invite
.text.regions_print .text.resolve_event .text.resolve_generic .text.ring_begin .text.ring_end
.text.ring_map .text.ring_page_size .text.ring_take .text.ring_unmap .text.role_family
.text.rotation_enable .text.rotation_read .text.rotation_release .text.rotation_service
.text.run_abandon .text.run_close .text.run_hook .text.run_once .text.runs_choose_groups
.text.runs_describe .text.scan_cpu .text.schedule_make .text.schedule_release .text.selection_apply
.text.selection_free .text.sensor_table_add_legend .text.sensor_table_free
.text.sensor_table_start_again .text.sensors_close .text.sensors_free .text.sensors_join
.text.sensors_open .text.sensors_read .text.series_run .text.service .text.set_budget
.text.set_root .text.set_running .text.set_separator .text.settings_await_names .text.settings_free
.text.settings_init .text.settings_name_tasks .text.settings_resolve .text.settings_split_tasks
.text.settle .text.sheet_find .text.shortage_check .text.shortage_mark .text.shortage_note
.text.sift_down* .text.site_buffer_words .text.site_close .text.site_open .text.site_read
.text.site_takes .text.start_clocks .text.stat_main .text.steward_lock .text.steward_stop
.text.steward_unlock .text.stopwatch_begin .text.stopwatch_elapsed .text.stopwatch_set_running
.text.stopwatch_stamp .text.style_set .text.summary_free .text.syntax_free .text.syntax_parse
.text.table_frame .text.table_free .text.table_heading .text.take_until .text.target_describe
.text.target_options .text.target_release .text.target_resolve .text.target_split
.text.terms_refuse_others .text.terms_take_common .text.text_add .text.text_add_again
.text.text_add_bytes .text.text_add_char .text.text_add_fixed .text.text_add_repeated
.text.text_add_u64 .text.text_check .text.text_free .text.text_string .text.text_truncate
.text.thread_table_free .text.ticker_now_ns .text.ticker_timespec .text.timer_unix_ns
.text.topdown_seat* .text.topology_free .text.topology_online .text.tracker_choose
.text.tracker_cpus .text.tracker_enable .text.tracker_reconsider .text.tracker_release
.text.tracker_service .text.traits_fill .text.trial_add .text.trial_release
.text.trial_split_groups .text.use_descriptor .text.utf8_width .text.vec_make_room
.text.verdict_finish .text.verdict_note_status .text.verdict_start_workload .text.vigil_release
.text.visit .text.walk_folder* .text.wants_extras .text.wrap_add
) } } INSERT BEFORE .text;
