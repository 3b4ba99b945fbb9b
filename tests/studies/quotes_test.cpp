#include "sim/studies/procure/quotes_file.h"

#include "base/text.h"
#include "sim/scenario/purchase.pb.h"
#include "sim/studies/procure/quote_cells.h"
#include "tests/support/support.h"

using namespace tercel;
using namespace tercel::test;

namespace {

const std::string kQuoteHeader = "vendor,count,CPU,memory,GPU,GPUs per node,price\n";

config::Purchase purchase_in(const std::string& text) {
  config::Purchase purchase;
  Locations locations;
  read_quotes_file(scratch_file("quotes.csv", text), purchase, locations);
  return purchase;
}

}  // namespace

TEST_CASE("money is read as people write it") {
  for (const char* text :
       {"165000", "$165,000", "$ 165,000.00", "165k", "USD 0.165M", "165 000 €", "€165.000,00", "165'000", "1,65,000"})
    CHECK(parse_money(text) == Approx(165000));
  CHECK(parse_money("1,5M") == 1.5e6);
  CHECK(parse_money("2 million") == 2e6);
  CHECK(parse_money("($5,000)") == -5000);
  CHECK(parse_money("-$5,000") == -5000);
  CHECK_THROWS_WITH(parse_money("165.000"), Contains("ambiguous"));
  CHECK_THROWS_WITH(parse_money("call us"), Contains("not an amount of money"));
}

TEST_CASE("memory, power and delivery are read as vendors write them") {
  for (const char* text : {"1536", "1,536 GB", "1.5TB", "24 x 64GB DDR5", "1.5 TiB", "DDR5-4800 1536GB"})
    CHECK(quoted_memory(text, "") == 1536);
  CHECK(quoted_memory("1.5", "tb") == 1536);
  CHECK_THROWS_WITH(quoted_memory("1.5", ""), Contains("give its unit"));
  for (const char* text : {"10.2 kW", "10,200 W", "10200", "10.2"}) CHECK(quoted_watts(text, "") == Approx(10200));
  for (const char* text : {"2027-04-01", "April 2027", "Apr-27", "Q2 2027", "2027-04"})
    CHECK(quoted_date(text, DateOrder::kUnknown) == "2027-04-01");
  CHECK(quoted_date("4/1/2027", DateOrder::kMonthFirst) == "2027-04-01");
  CHECK_THROWS_WITH(quoted_date("4/1/2027", DateOrder::kUnknown), Contains("its day or its month first"));
  CHECK(*quoted_lead_time("4-6 months") == 0.5);
}

TEST_CASE("a sheet of quotes reads as its clean form does") {
  const config::Purchase clean =
      purchase_in(kQuoteHeader + "Acme,4,epyc-9654,1536,h200-sxm,8,165000\nAcme,10,epyc-9654,768,,,20000\n");
  const config::NodeType& first = clean.offers(0).nodes(0);
  CHECK(std::tuple(first.count(), first.price_usd(), first.memory(), first.accelerators(0).count()) ==
        std::tuple(4U, 165000.0, std::string("1536G"), 8U));
  for (const char* text :
       {"\xEF\xBB\xBFQuotes for 2027,,\r\n\r\nSupplier,Qty,Processor,RAM (GB),GPUs,Unit Price ($),Notes\r\n"
        "Acme,4,AMD EPYC 9654,\"1,536\",8x NVIDIA H200,\"$165,000\",call Ann\r\n,10,AMD EPYC "
        "9654,768,n/a,\"$20,000.00\",\r\n"
        "Total,14,,,,\"$860,000\",\r\n",
        "Vendor;Nodes;CPU;Memory;GPU;GPUs/node;Total price\nAcme;4;EPYC 9654;1,5 TB;H200 SXM;8;660.000,00 "
        "€\nAcme;10;EPYC 9654;768 GB;-;0;200 000 €\n"})
    CHECK(purchase_in(text).offers(0).DebugString() == clean.offers(0).DebugString());
}

TEST_CASE("other lines of a quote are capital, or a discount on its nodes") {
  const std::string nodes = kQuoteHeader + "Acme,4,epyc-9654,768,,,1000\n";
  CHECK(purchase_in(nodes + "Acme,2,,,,,300\n").offers(0).other_capital() == 600);
  CHECK(purchase_in(nodes + "Acme,,,,,,-400\n").offers(0).nodes(0).price_usd() == Approx(900));
  CHECK(purchase_in(nodes + ",,,,,Academic discount,400\n").offers(0).nodes(0).price_usd() == Approx(900));
  CHECK(purchase_in(nodes + "ACME,,,,,Support per year,50\n").offers(0).other_yearly() == 50);
  for (const char* sum : {",,,,,Total,4000\n", ",,,,,,4000\n", ",,,,Amount due,,4000\n"})
    CHECK_FALSE(purchase_in(nodes + sum).offers(0).has_other_capital());
  CHECK(
      purchase_in(nodes + ",,,,,Subtotal,4000\n,,,,,Tax,200\n,,,,,Total incl. tax,4200\n").offers(0).other_capital() ==
      200);
}

TEST_CASE("the price to pay is the net one, in the heading's unit") {
  const auto price_in = [](const std::string& headings, const std::string& cells) {
    return purchase_in("vendor,count,cpu,memory," + headings + "\nAcme,2,epyc-9654,768," + cells + "\n")
        .offers(0)
        .nodes(0)
        .price_usd();
  };
  CHECK(price_in("List price,Discount,Net price", "1000,40%,600") == 600);
  CHECK(price_in("Price ($k)", "165") == 165000);
  CHECK_THROWS_WITH(price_in("Price,Discount", "1000,40%"), Contains("before the discount or after it"));
  CHECK_THROWS_WITH(price_in("Price,Currency", "1000,USD\nBeta,2,epyc-9654,768,1000,CAD"),
                    Contains("more than one currency"));
  CHECK_THROWS_WITH(price_in("Price,GPU,GPUs", "1000,H200,16"), Contains("may be for the whole line"));
  for (const char* text : {"(8) H200", "NVIDIA HGX H200 8-GPU", "H200 x8", "2x HGX H200 4-GPU"})
    CHECK(quoted_devices(text).first == 8);
}

TEST_CASE("quotes in another currency are not taken for dollars") {
  CHECK(purchase_in(kQuoteHeader + "Acme,4,epyc-9654,768,,,€1000\n").quote_currency() == "EUR");
  CHECK_FALSE(purchase_in(kQuoteHeader + "Acme,4,epyc-9654,768,,,$1000\n").has_quote_currency());
  CHECK_FALSE(purchase_in(kQuoteHeader + "Acme,4,epyc-9654,768,,,1000\n").has_quote_currency());
}

TEST_CASE("each quote of a vendor is an offer, and a delivery is a step") {
  const config::Purchase purchase = purchase_in(
      "vendor,quote,count,cpu,memory,price,lead time "
      "(weeks)\nAcme,A,4,epyc-9654,768,1000,4\nAcme,B,4,epyc-9654,768,900,30\n");
  CHECK(purchase.offers(0).name() == "Acme A");
  CHECK(purchase.offers(0).steps(0).year() == 1);
  CHECK(purchase.offers(1).steps(0).year() == Approx(1.5).epsilon(0.01));
}

TEST_CASE("a quoted power is the nameplate, or what a node draws if it is below its parts' ratings") {
  const auto node_of = [](const std::string& power) {
    return purchase_in("vendor,count,cpu,memory,gpu,price,power\nAcme,1,2x epyc-9654,768,4x h200-sxm,1000," + power +
                       "\n")
        .offers(0)
        .nodes(0);
  };
  // Its parts are rated at 2 x 360 + 4 x 700 W.
  CHECK(node_of("5 kW").supply_watts() == 5000);
  CHECK(node_of("1760").busy_watts() == 360);
  CHECK(node_of("1760").accelerators(0).busy_watts() == 350);
  CHECK_THROWS_WITH(node_of("60 kW"), Contains("unlikely for one node"));
}

TEST_CASE("a quote that cannot be read names its row and the cause") {
  for (const auto& [rows, cause] :
       {std::pair("Acme,4,epyc-9654,768,H2000,8,1000", R"(quotes.csv:2: unknown device "H2000"; did you mean)"),
        {"Acme,4,epyc-9654,768,8x H200,4,1000", "disagrees with the 4 for each node"},
        {"Acme,4,epyc-9654,768,H200,,1000", "how many GPUs each node has"},
        {"Acme,4,epyc-9654,768,2x H100 + 2x L40S,,1000", "more than one model"},
        {"Acme,4,epyc-9654,768,,8,1000", "does not say which"},
        {"Acme,4,epyc-9654,768,,,TBD", R"(quotes.csv:2: price: "TBD" is not an amount)"},
        {"Acme,4,epyc-9654,768,,,", "have no price"},
        {"Acme,,epyc-9654,768,,,1000", "have no count"},
        {"Acme,4,epyc-9654,768,,,4000\nTotal,,,,,,4000", "but the lines of \"Acme\" come to 16,000"},
        {"Acme,4,epyc-9654,768,,,$1000\nBeta,4,epyc-9654,768,,,€1000", "more than one currency"},
        {"", "has no quotes"}})
    CHECK_THROWS_WITH(purchase_in(kQuoteHeader + rows + "\n"), Contains(cause));
  CHECK_THROWS_WITH(purchase_in("vendor,count,cpu,memory\n"), Contains("no column for the price"));
}
