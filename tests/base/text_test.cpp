#include "base/text.h"

#include "base/csv.h"
#include "base/error.h"
#include "base/output_file.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

TEST_CASE("digits of any length are read, and any other byte among them is noticed") {
  const std::string digits = "908172635445362";
  for (size_t size = 1; size <= digits.size(); ++size) {
    const std::string text = digits.substr(0, size);
    CHECK(to_digits(text) == std::stoll(text));
    for (size_t at = 0; at < size; ++at) {
      for (const char other : {'/', ':', ' ', '\0', 'p', '\xB5', '\xCF'})
        CHECK(to_digits(std::string(text).replace(at, 1, 1, other)) == -1);
    }
  }
}

TEST_CASE("lengths of time are read as seconds, with units, or as sbatch writes them") {
  CHECK(parse_duration("90") == 90s);
  CHECK(parse_duration("1.5") == 1500ms);
  CHECK(parse_duration("1h30m") == 90min);
  CHECK(parse_duration("2 days") == 48h);
  CHECK(parse_duration("30:15") == 30min + 15s);
  CHECK(parse_duration("04:00:00") == 4h);
  CHECK(parse_duration("2-12") == 60h);
  CHECK(parse_duration("1-00:30") == 24h + 30min);
  for (const char* bad : {"", "soon", "-5", "1:2:3:4", "4 fortnights", "nan", "1e12"}) {
    CHECK_THROWS_AS(parse_duration(bad), InputError);
  }
}

TEST_CASE("memory is read in powers of 1024, and a bare number is MiB") {
  CHECK(parse_mebibytes("85G") == 87040);
  CHECK(parse_mebibytes("1.5 TB") == 1572864);
  CHECK(parse_mebibytes("512k") == 0.5);
  CHECK(parse_mebibytes("4000") == 4000);
  for (const char* bad : {"G", "4X", "4Gbit", "-1G"}) CHECK_THROWS_AS(parse_mebibytes(bad), InputError);
}

TEST_CASE("figures are written for people") {
  CHECK(readable(1234567.4) == "1,234,567");
  CHECK(readable(12.345) == "12.3");
  CHECK(readable_seconds(59.99) == "1 min");
  CHECK(readable_seconds(12000) == "3 h 20 min");
  CHECK(readable_seconds(86399) == "1 d");
  CHECK(readable_joules(7.2e9) == "2 MWh");
}

TEST_CASE("an unknown name suggests near ones, or lists the choices") {
  const std::vector<std::string> known{"kestrel", "h100-sxm", "h100-pcie"};
  CHECK(unknown_name("platform", "kestral", known) == R"(unknown platform "kestral"; did you mean "kestrel"?)");
  CHECK_THAT(unknown_name("device", "H100", known), Contains(R"("h100-sxm" or "h100-pcie")"));
  CHECK_THAT(unknown_name("device", "toaster", known), Contains("the choices are kestrel, h100-sxm, h100-pcie"));
}

TEST_CASE("text stays text in a spreadsheet") {
  const auto field = [](std::string_view text) {
    std::string row;
    append_csv_text(row, text);
    return row;
  };
  CHECK(field("=1+1") == "'=1+1");
  CHECK(field("@a,\"b\"") == R"("'@a,""b""")");
  CHECK(field("-1") == "-1");
}

TEST_CASE("results that are not committed leave the earlier ones as they were") {
  const std::string earlier = scratch_file("a.txt", "earlier");
  const std::filesystem::path folder = std::filesystem::path(earlier).parent_path();
  OutputFolder(folder).add("a.txt").write("later");
  CHECK(text_of(earlier) == "earlier");
  CHECK(std::distance(std::filesystem::directory_iterator(folder), {}) == 1);
}

TEST_CASE("a share that is nearly nothing, or nearly all, is written as neither") {
  CHECK(percent(0) == "0%");
  CHECK(percent(-1e-15) == "0%");
  CHECK(percent(0.0003) == "0.03%");
  CHECK(percent(-0.0003) == "-0.03%");
  CHECK(percent(2e-7) == "<0.001%");
  CHECK(percent(0.9997) == ">99.9%");
  CHECK(percent(1) == "100%");
}
