/* SPDX-License-Identifier: MIT */
/* Written by scripts/order-startup. A name that is stale or missing costs only time. */
SECTIONS { .text.stat : { *crt*.o(.text) KEEP(*(SORT_NONE(.fini)))
/* What the forked child runs. Callgrind does not see it, since the child execs. */
*workload.c.o(.text*) *(.text.process_restore)
*(.text.startup.main
.text.add_cell .text.add_count_finding .text.add_counts .text.add_counts_and_sensors
.text.add_decimal .text.add_digits .text.add_event .text.add_frame .text.add_heading
.text.add_helper .text.add_mark .text.add_notes .text.add_range .text.add_readings .text.add_ring
.text.add_seconds .text.add_set .text.add_snippets .text.add_title .text.add_total
.text.add_up_rows .text.aggregation_of .text.aggregator_add_place .text.aggregator_init
.text.aggregator_lay_out .text.aggregator_read .text.aggregator_release .text.append_groups
.text.apply .text.arena_alloc .text.arena_copy .text.arena_free .text.arena_printf
.text.arena_strdup .text.arena_strndup .text.arrange_from .text.assign_cgroups .text.at_most_one
.text.begin_loop .text.begin_run .text.builder_add_generic .text.builder_add_instance
.text.builder_begin .text.builder_commit .text.can_do_without_kernel* .text.cell_add_bracketed
.text.cell_add_perf_value .text.cell_add_scaled .text.cell_add_suffix .text.cell_add_value
.text.cell_derived_decimals .text.cell_derived_unit .text.cell_has_value .text.cell_missing_status
.text.cell_running_percent .text.cell_scale_unit .text.cell_unit .text.close_groups_from
.text.command_dispatch .text.command_now_ns .text.command_parse .text.compare_divisors
.text.compare_entries .text.compare_names .text.compare_rows .text.compare_with .text.conclude
.text.control_close .text.count_cores .text.count_finding_add .text.count_finding_add_frame
.text.count_finding_free .text.count_finding_is_uneven .text.count_finding_write
.text.counter_total_advance .text.counter_total_can_count .text.counter_total_read
.text.cpuset_free .text.cpuset_parse .text.csv_add_time .text.csv_add_values .text.deliver
.text.derivation_apply .text.derivation_free .text.derivation_prepare .text.describe_row*
.text.descriptor_move_above_streams .text.descriptors_of .text.destination_close
.text.destination_has_contents .text.destination_open .text.destination_write
.text.destination_write_all .text.digits_add_number .text.digits_add_seconds .text.digits_group
.text.directory_list .text.enable .text.encode_generic .text.escape_plain .text.escape_quote_field
.text.evaluation_free .text.event_make_attr .text.event_options_check .text.event_options_free
.text.event_request_add_events .text.event_request_add_metrics .text.event_request_free
.text.event_request_read .text.exit_watch_release .text.extend .text.file_exists .text.file_read
.text.file_read_all .text.file_read_int .text.find .text.find_named .text.find_nearest .text.finish
.text.fit_test_add .text.fit_test_release .text.fit_test_split_groups .text.fix_fallbacks
.text.footnote_print .text.footnotes_add_mark .text.footnotes_free .text.footnotes_print
.text.footnotes_restart .text.forest_build .text.forest_free .text.fork_check .text.fork_generation
.text.fork_is_child_of .text.format_at .text.format_find .text.frame_counts
.text.frame_is_of_snippet .text.frame_sensors .text.generic_find .text.generic_is_for_cores
.text.generic_role .text.grid_add_cells .text.grid_add_row .text.grid_add_word .text.grid_arrange
.text.grid_end_cell .text.grid_end_number .text.grid_free .text.grid_start .text.group_set_close
.text.group_set_open .text.group_set_read .text.group_set_set_counting .text.group_set_takes
.text.has_contradiction .text.has_no_backend .text.hwt_accumulator_free .text.hwt_counters_close
.text.hwt_counters_fd .text.hwt_counters_open .text.hwt_counters_read .text.hwt_counters_runs_left
.text.hwt_events_add .text.hwt_events_free .text.hwt_events_new .text.hwt_events_size
.text.hwt_freq_close .text.hwt_status_name .text.hwt_topdown_free .text.hwt_workload_free
.text.hwt_workload_new .text.hwt_workload_start .text.hwt_workload_wait .text.hwt_writer_begin
.text.hwt_writer_close .text.hwt_writer_open .text.hwt_writer_write .text.idmap_add
.text.idmap_find .text.idmap_free .text.idmap_next .text.idmap_remove .text.ignores_exclude_bits
.text.instance_classify .text.instance_topdown_bit .text.is_counted_at .text.is_left_out
.text.is_part_of_lead .text.keep_member* .text.labels_compare .text.labels_set_number
.text.labels_set_text .text.labels_text .text.lead_status .text.line_scan_value .text.line_value
.text.list_and_close* .text.list_has_word .text.list_pmus .text.listing_free .text.log_line
.text.look_up .text.machine_caveat .text.machine_cpuinfo .text.machine_hypervisor
.text.machine_init .text.machine_release .text.main .text.make_attr .text.match_equal
.text.match_has_prefix .text.measurement_check .text.measurement_count .text.measurement_end_run
.text.measurement_finish .text.measurement_new_workload .text.measurement_open_writer
.text.measurement_print_last .text.measurement_read .text.measurement_run
.text.measurement_start_clocks .text.measurement_watch .text.measurement_write
.text.memory_holder_stop .text.meta_add_started .text.meta_complete .text.metric_cache_free
.text.modifiers_apply .text.new_workload .text.number_c_locale .text.number_parse_int
.text.number_scan_u64 .text.open_as .text.open_backend .text.open_dummy .text.open_formatted
.text.open_groups .text.open_on_cpus .text.open_on_thread .text.open_plain .text.open_sensors
.text.open_sets .text.opener_check_cgroups .text.opener_explain .text.opener_init .text.opener_open
.text.opener_release .text.opener_set_switch_source .text.opener_store_switches
.text.option_add_text .text.option_names_free .text.option_set_text .text.options_copy
.text.options_parse .text.origin_of .text.output_add_rank .text.output_describe_target
.text.output_is_first_rank .text.output_is_format .text.parse_letters .text.parse_whole_event
.text.parse_word .text.perf_add_event .text.perf_add_rows .text.perf_add_value .text.perf_close
.text.perf_close_range .text.perf_csv_frame .text.perf_map .text.perf_now_ns .text.perf_open
.text.perf_read .text.perf_start_rows .text.perf_unmap .text.permissions_allow .text.permissions_of
.text.pivot_free .text.pivot_table_add_finding .text.place_columns .text.place_noun
.text.place_totals_find .text.plan_core_kind .text.plan_is_topdown .text.plan_make
.text.plan_release .text.plan_takes_counter .text.pmu_core_design .text.pmu_has_core
.text.pmu_hybrid_cores .text.pmu_list_free .text.prepare_enable .text.process_free_descriptors
.text.process_reserve_standard_fds .text.process_set_up .text.process_take_signal
.text.progress_begin .text.progress_erase .text.rank_from_environment .text.rank_of
.text.rate_range_free .text.rate_range_write .text.read_and_close* .text.read_backends
.text.read_counters .text.read_cpus .text.read_frame .text.read_groups .text.read_sets
.text.read_totals .text.reading_adds_over_places .text.reading_degrade .text.reading_is_median
.text.reading_is_simulated .text.reading_set_whole .text.reap .text.record_decode
.text.record_peek_time .text.record_prepare_attr .text.refusal_diagnose .text.region_file_free
.text.release .text.remarks_add .text.remarks_add_all .text.resolve .text.resolve_generic
.text.ring_begin .text.ring_end .text.ring_map .text.ring_page_size .text.ring_take
.text.ring_unmap .text.role_family .text.rotation_enable .text.rotation_read .text.rotation_release
.text.run_hook .text.saved_records_next .text.scan_cpu .text.schedule_list_run .text.schedule_make
.text.schedule_release .text.sensor_pivot_free .text.service_thread_lock .text.service_thread_stop
.text.service_thread_unlock .text.set_budget .text.set_root .text.set_running .text.set_separator
.text.shortage_check .text.shortage_mark .text.shortage_note .text.sift_down* .text.span_now
.text.start .text.stat_list_events .text.stat_main .text.stat_main_as .text.stat_resolve
.text.stat_run .text.step .text.strmap_add .text.strmap_find .text.strmap_free .text.style_set
.text.syntax_free .text.syntax_parse .text.table_ending .text.table_frame .text.table_free
.text.table_heading .text.take_until .text.target_has_processes .text.target_release
.text.target_resolve .text.task_decoder_add .text.task_decoder_decode .text.task_decoder_drain
.text.task_decoder_follow .text.task_decoder_init .text.task_decoder_release .text.task_watch_add
.text.task_watch_check_workload .text.task_watch_open .text.task_watch_release
.text.task_watch_update .text.terminal_probe .text.terms_refuse_others .text.terms_take_common
.text.text_add .text.text_add_again .text.text_add_bytes .text.text_add_char .text.text_add_fixed
.text.text_add_repeated .text.text_add_u64 .text.text_check .text.text_free .text.text_printf
.text.text_string .text.text_truncate .text.timer_unix_ns .text.tool_events_open
.text.tool_events_read .text.tool_events_release .text.tool_events_sample .text.topology_online
.text.use_descriptor .text.utf8_width .text.vec_make_room .text.visit .text.wait_for_workload*
.text.watch_forks .text.workload_check_fork .text.workload_wait .text.wrap_add .text.writer_text
) } } INSERT BEFORE .text;
