# SPDX-License-Identifier: MIT
"""Short jobs with known answers, for every command and for the library. Each writes to ./out."""

from dataclasses import dataclass

from answers import (Judge, has, prints, same_file, same_findings, same_readings, total,
                     unless_warned, values)


@dataclass
class Scenario:
    name: str
    script: str
    judges: list[Judge]
    needs: str = ""  # see rig.obstacle()
    prepare: str = ""  # runs once, without faults
    error_statuses: tuple[int, ...] = (2,)
    is_stream: bool = False  # what was written before a failure stays
    keeps_descriptors: bool = False  # the library closes none that it cannot prove its own


OUT = "--format jsonl -o out"
# Runs the rest of a line without faults.
SOUND = "env -u FAULT_AT"
# Three threads, of two processes, store 100, 20 and 3 times.
FAMILY = "store 100 thread sleep 5 store 20 end fork sleep 5 store 3 end join"
# A process of two threads to attach to, and a command that has them store 100 and 20 times.
TARGET = """mkfifo ready go over; exec 7<>ready 8<>go 9<>over
workload thread say ready wait go store 20 end join store 100 say over wait go &
read -r <&7
"""
RELEASE = "workload say go wait over"
SENSORS = """. "$TESTS/cli/mock-sensors.bash"; ONLINE=0,1,2,3
"""
TABLES = """. "$TESTS/cli/mock-tables.bash"; import_mock_tables
"""
RECORDING = "hwtally trace record -o run.hwt workload thread sleep 3 end sleep 3 join"
SAVED = ("hwtally stat --format jsonl -o saved.jsonl --per-thread -I 10 -e $STORES "
         "workload repeat 3 store 41 sleep 10 end")
RETIRE = 'cc -nostdlib -static -o retire "$TESTS/guest/programs/retire.S"'
ARRAYS = 'cp -r "$TESTS/data/cfadata/basic" arrays'
MACHINE = """mkdir -p sys/devices/system/cpu sys/bus/event_source/devices/cpu/format
mkdir -p sys/kernel/tracing/events/mock/point; echo 1 >sys/kernel/tracing/events/mock/point/id
echo 0 >sys/devices/system/cpu/online; cd sys/bus/event_source/devices/cpu
echo 1 >type; echo config:0-7 >format/event; echo config:8-15 >format/umask
"""
REPOSITORY = """mkdir -p linux/tools/perf/pmu-events; mv tables linux/tools/perf/pmu-events/arch
cd linux; git init -q --template=; git add .
git -c user.name=test -c user.email=test@example.org commit -qm tables
"""
# One of its CPUs is busy, and slow while the kernel counts thermal events.
THROTTLED = f"""{SENSORS}ONLINE=; mock_cpu 0 0 0 1000000; set_load 1000 1000
put $CPU/cpu0/cpufreq/base_frequency 2000000; put $CPU/cpu0/cpufreq/cpuinfo_max_freq 3500000
mkdir $CPU/cpu0/thermal_throttle; put $CPU/cpu0/thermal_throttle/core_throttle_count 10
"""
THROTTLE = (f"{SENSORS}ONLINE=0; hwtally freq {OUT} --sysfs sys --procfs proc -- bash -c "
            "'set_load 1100 1000; put $CPU/cpu0/thermal_throttle/core_throttle_count 13'")
RANKS = """export SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2
"""
# What is only said about the machine may be absent, and a trial may give another reason.
META_RECORD = rb'.*"meta".*'
META = META_RECORD + rb'|"status".*'
DATES = rb'\d{4}-\d\d-\d\d[T ][\d:.]+|"(unix_)?time":[\d.]+'


def stat(name: str, arguments: str, *judges: Judge, needs: str = "counting", before: str = "",
         prepare: str = "") -> Scenario:
    return Scenario(f"stat-{name}", f"{before}hwtally stat {OUT} {arguments}", list(judges), needs,
                    prepare, (125,), is_stream="-I" in arguments or "--regions" in arguments)


def by_both_users(name: str, arguments: str, *judges: Judge, before: str = "") -> list[Scenario]:
    """Permissions decide which mechanism follows the threads."""
    return [stat(f"{name}-{needs}", arguments, *judges, needs=needs, before=before)
            for needs in ("root", "user")]


def top(needs: str) -> Scenario:
    return Scenario(f"top-{needs}",
                    f"{TARGET}hwtally top {OUT} -H -p $! -e $STORES -I 10 --interval-count 2",
                    [same_readings("mem:.*")], needs, is_stream=True)


SCENARIOS = [
    *by_both_users("plain", f"-e $STORES,cs,task-clock workload {FAMILY}", values("mem:", 123)),
    Scenario("stat-as-perf", "exec -a perf hwtally stat -o out -r 2 -e $STORES workload store 123",
             [has("out", rb"\n +123 +mem:|<not counted>|is partial")], "counting",
             error_statuses=(125,)),
    Scenario("stat-perf-layout", "hwtally stat --format perf -o out --per-thread -e $STORES "
             "workload store 123", [has("out", rb" 123 +mem:|<not counted>|is partial")],
             "counting", error_statuses=(125,)),
    stat("rank", "-e $STORES workload store 123", values("mem:", 123),
         before=f"{RANKS}SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1 "),
    stat("intervals", "-I 10 -e $STORES workload repeat 3 store 41 sleep 10 end",
         total("mem:", 123)),
    stat("repeats", "-r 2 -e $STORES workload store 123", values("mem:", 123)),
    stat("chunks", "--chunk 1 --chunk-time 2 -e $STORES,faults,cs workload store 123 sleep 9",
         total("mem:", 123)),
    stat("reruns", f"--no-multiplex {'-e $STORES ' * 5} workload store 123",
         values("mem:", *[123] * 5)),
    Scenario("stat-simulated", f"hwtally stat {OUT} --simulate --per-process ./retire 123",
             [values("instructions", 123)], "simulator", RETIRE, (125, 126)),
    stat("metrics", "-e faults -M 'known=246 + 0 * faults' true", values("known", 246)),
    Scenario("topdown", f"hwtally topdown {OUT} --sysfs sys --drill true",
             [same_readings(".*_bound")], "counting",
             '. "$TESTS/cli/mock-topdown.bash"; mock_topdown_core', (125,)),
    stat("cpus", "-a -A -e software/config=9/ true", same_readings("software.*"), needs="root"),
    *by_both_users("attached", f"-p $! -e $STORES {RELEASE}", values("mem:", 120), before=TARGET),
    *by_both_users("threads", f"--per-thread -e $STORES,cs workload {FAMILY}",
                   total("mem:", 123, "tid")),
    *by_both_users("attached-threads", f"--per-thread -p $! -e $STORES {RELEASE}",
                   total("mem:", 120, "tid"), before=TARGET),
    *by_both_users("name", f"--name faults-$$ -e $STORES {RELEASE}", total("mem:", 120, "pid"),
                   before='cp "$(command -v workload)" faults-$$\n'
                   + TARGET.replace("workload", "./faults-$$")),
    stat("regions", f"--regions -e $MARKED_STORES {SOUND} marked begin a store 123 end a",
         total("mem:", 123, "tid")),
    top("root"),
    top("user"),
    Scenario("freq", f"{SENSORS}hwtally freq {OUT} --sysfs sys --procfs proc -- bash -c work",
             [same_readings("busy_.*|avg_mhz|energy|temperature|throttle_count|power_cap")],
             prepare=f"{SENSORS}ONLINE=; mock_server", error_statuses=(125,)),
    Scenario("freq-finding", THROTTLE, [same_findings], prepare=THROTTLED, error_statuses=(125,)),
    Scenario("bench", f"hwtally bench {OUT} -asm nop -unroll_count 9 -e page-faults",
             [same_readings("page-faults")], "counting", error_statuses=(2, 3)),
    Scenario("record", "hwtally trace record -q -o run.hwt workload thread end fork end join && "
             f"{SOUND} hwtally trace report --format jsonl run.hwt | grep -o '\"tid\":[0-9]*' | "
             "sort -u | wc -l", [unless_warned(prints("^3$"))], "counting", error_statuses=(125,)),
    Scenario("record-regions", f"hwtally trace record -q --regions -o run.hwt {SOUND} marked "
             f"begin a end a && {SOUND} hwtally trace merge --format csv run.hwt | grep -c ,a,",
             [unless_warned(prints("^2$"))], "counting", error_statuses=(125,)),
    Scenario("merge-arrays", "hwtally trace merge -o out arrays", [same_file("out")],
             prepare=ARRAYS),
    Scenario("merge-recording", "hwtally trace merge --format chrome -o out run.hwt",
             [same_file("out")], "counting", RECORDING),
    Scenario("trace-report", "hwtally trace report --format html -o out run.hwt",
             [same_file("out", DATES)], "counting", RECORDING),
    Scenario("regions", "HWTALLY_OUTPUT=out HWTALLY_EVENTS=$MARKED_STORES "
             "marked begin a store 100 end a threads 1 begin a store 23 end a done finish >&2",
             [unless_warned(total("mem:", 123, "tid"))], "counting", error_statuses=(99,),
             keeps_descriptors=True),
    Scenario("points", "HWTALLY_TRACE=points tracer points 5000 && "
             f"{{ {SOUND} hwtally trace merge --format csv points | wc -l; }}",
             [unless_warned(prints("^5001$"))], error_statuses=(), keeps_descriptors=True),
    Scenario("import", "hwtally import tables >&2 && strings data/hwtally/* | grep MOCK >out",
             [same_file("out")], prepare=TABLES),
    Scenario("import-archive",
             "hwtally import tables.tar >&2 && strings data/hwtally/* | grep MOCK >out",
             [same_file("out")], prepare=TABLES + "tar -cf tables.tar tables\n"),
    Scenario("import-fetch", "hwtally import --fetch --from linux --cpuid GenuineIntel-6-8F >&2 && "
             "strings data/hwtally/* | grep MOCK >out", [same_file("out")],
             prepare=f"{TABLES}rm -r data\n{REPOSITORY}"),
    Scenario("list", f"hwtally list {OUT} --sysfs sys --cpuid GenuineIntel-6-8F 'mock_load*'",
             [same_file("out", META)], prepare=TABLES + MACHINE, is_stream=True),
    Scenario("report", f"hwtally report {OUT} --by comm --total saved.jsonl",
             [values("mem:", 123)], "counting", SAVED),
    *[Scenario(f"report-{name}", f"hwtally report {OUT} {name}", [same_file("out", META_RECORD)],
               prepare=f'cp "$TESTS/fuzz/seeds/saved/{name}" .', is_stream=True)
      for name in ("hyperfine.json", "perf-x-commas.csv", "perf-j.json")],
    Scenario("report-perf-table", f"hwtally report {OUT} saved", [values("mem:", 123)], "counting",
             "hwtally stat --format perf -o saved -e $STORES workload store 123"),
    Scenario("report-finding", f"hwtally report {OUT} log", [same_findings],
             prepare=THROTTLED + THROTTLE.replace("-o out", "-o log"), is_stream=True),
    Scenario("report-ranks", f"hwtally report {OUT} rank-*", [same_readings("mem:.*")], "counting",
             f"{RANKS}for SLURM_PROCID in 0 1; do export SLURM_PROCID; hwtally stat --format jsonl "
             "-o rank-%r -e $STORES workload store 1$SLURM_PROCID; done"),
    Scenario("report-page", "hwtally report --format html -o out saved.jsonl",
             [same_file("out", DATES)], "counting", SAVED),
    Scenario("report-prometheus", "hwtally report --total --format prometheus -o out saved.jsonl",
             [same_file("out")], "counting", SAVED),
    Scenario("compare", f"hwtally compare {OUT} -r 3 -w 0 -e $STORES 'workload store 5' "
             "'workload store 7'; exit $(($? == 3 ? 0 : $?))",
             [same_readings("mem:.*")], "counting"),
    Scenario("compare-sweep", f"hwtally compare {OUT} -r 2 -w 0 -e $STORES -L n 5,7 "
             "--input /dev/zero 'workload store {n}'; exit $(($? == 3 ? 0 : $?))",
             [same_readings("mem:.*")], "counting"),
    Scenario("report-history", f"hwtally report {OUT} --history saved.jsonl",
             [values("mem:", 123)], "counting", SAVED),
    Scenario("compare-simulated", f"hwtally compare {OUT} --simulate './retire 500' './retire 700'",
             [same_readings("instructions")], "simulator", RETIRE),
]
