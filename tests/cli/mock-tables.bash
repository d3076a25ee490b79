# SPDX-License-Identifier: MIT
# Made-up vendor tables, in Linux's layout.

# The user's own tables stay out of sight, and untouched.
setup() {
	common_setup
	export XDG_DATA_HOME=$PWD/data
}

# They are for GenuineIntel-6-8F.
import_mock_tables() {
	mkdir -p tables/x86/mock
	printf '%s\n' Family-model,Version,Filename,EventType GenuineIntel-6-8F,v1,mock,core \
		>tables/x86/mapfile.csv
	cat >tables/x86/mock/cache.json <<-'END'
		[{"EventName": "MOCK_LOAD.MISS", "EventCode": "0xd1", "UMask": "0x20", "Counter": "0,1,2,3",
		  "BriefDescription": "Loads that missed", "PublicDescription": "Loads that went far"},
		 {"EventName": "MOCK_RESPONSE.ALL_PREFETCHED_DATA.MISS_REMOTE_DRAM.SNOOP_MISS_OR_NO_FORWARD",
		  "EventCode": "0x2a", "UMask": "0x1", "Counter": "0,1", "BriefDescription": "A long name"},
		 {"EventName": "UNC_M_MOCK", "EventCode": "0x5", "Unit": "iMC", "Counter": "0,1,2,3"}]
	END
	echo '[{"Unit": "core", "CountersNumFixed": "4", "CountersNumGeneric": "8"}]' \
		>tables/x86/mock/counter.json
	hwtally import tables >/dev/null
}
