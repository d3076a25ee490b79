/* SPDX-License-Identifier: MIT */
/* libhwtally for C++11 and later: all of <hwtally/hwtally.h>, and a region that ends itself. */
#ifndef HWTALLY_HWTALLY_HPP
#define HWTALLY_HWTALLY_HPP

#include <string>
#include <utility>

#include <hwtally/hwtally.h>

namespace hwt
{
/* Files that were compiled with and without HWTALLY_DISABLE may be linked together. */
#ifdef HWTALLY_DISABLE
inline namespace disabled
#else
inline namespace enabled
#endif
{
/** Is in a region for as long as it lives, however its scope is left. It stays in its thread. */
class scoped_region
{
      public:
	/** @name must not change while the guard lives. */
	explicit scoped_region(const char *name) noexcept : copy_(), name_(name)
	{
		hwt_region_begin(name_);
	}

	/** Keeps a copy of @name. */
	explicit scoped_region(std::string name) noexcept
	    : copy_(std::move(name)), name_(copy_.c_str())
	{
		hwt_region_begin(name_);
	}

	~scoped_region()
	{
		hwt_region_end(name_);
	}

	scoped_region(const scoped_region &) = delete;
	scoped_region &operator=(const scoped_region &) = delete;

      private:
	std::string copy_;
	const char *name_;
};
}
} // namespace hwt

#define HWT_JOIN_(a, b) a##b
#define HWT_GUARD_(number) HWT_JOIN_(hwt_scoped_region_, number)

/** A region from here to the end of the scope. There may be one on a line. */
#define HWT_SCOPED_REGION(name) const ::hwt::scoped_region HWT_GUARD_(__LINE__)(name)

#endif /* HWTALLY_HWTALLY_HPP */
