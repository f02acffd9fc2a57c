#include <fmt/format.h>

#include "csv_files.h"

namespace mscred {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

using Layouts = CsvFiles;

TEST_F(Layouts, ALongFileReadsLikeAWideOne) {
  for (const char* text : {
           "time,tag,value\n1,a,5\n1,b,8\n2,a,6\n2,b,9\n",
           "Series;Time;Value\na;1;5\na;2;6\nb;1;8\nb;2;9\n",
           "time,what,x\n2,a,6\n2,b,9\n1,a,5\n1,b,8\n",
           "TagName,time,Value,Quality,Unit\na,1,5,1,m\nb,1,8,0,K\na,2,6,1,m\nb,2,9,1,K\n",
           "time,Register,Volume,Validation status\n1,a,5,new\n1,b,8,read\n2,a,6,read\n2,b,9,new\n",
           "time,tag,value\n1,a,4\n1,a,6\n1,b,8\n1,m,auto\n2,a,6\n2,b,9\n2,b,null\n2,m,hand\n",
           "table,_time,_value,_field,_measurement\n0,1,5,a,m\n0,2,6,a,m\n1,1,8,b,m\n1,2,9,b,m\n",
           "entity_id,state,time\na,5,1\na,6,2\nb,8,1\nb,9,2\n",
       }) {
    SCOPED_TRACE(text);
    const Series series = read(text);
    EXPECT_THAT(series.names, ElementsAre("a", "b"));
    EXPECT_THAT(series.values, ElementsAre(5, 8, 6, 9));
    EXPECT_THAT(notes(series), HasSubstr("long layout"));
  }
}

TEST_F(Layouts, SeveralColumnsMayNameASeriesTogether) {
  const std::string text =
      "time,_field,host,_value\n1,load,x,1\n2,load,x,2\n1,load,y,3\n2,load,y,4\n1,free,x,5\n";
  EXPECT_THAT(read(text).names, ElementsAre("load/x", "load/y", "free/x"));
  EXPECT_THAT(read(text, {.long_columns = {"host", "_field", "_value"}}).names,
              ElementsAre("x/load", "y/load", "x/free"));
  EXPECT_THAT(refusal(text, {.long_columns = {"_field", "_value"}}),
              HasSubstr("column \"host\" also tells series apart"));
  EXPECT_THAT(refusal(text, {.long_columns = {"feld", "_value"}}), HasSubstr("\"_field\""));
}

TEST_F(Layouts, SeriesMayHaveNumbersForNamesAndUnitsOfTheirOwn) {
  const Series series = read("time,sensor_id,value,unit\n1,7,5,bar\n1,8,6,K\n2,7,5,bar\n");
  EXPECT_THAT(series.names, ElementsAre("7", "8"));
  EXPECT_THAT(series.units, ElementsAre("bar", "K"));
  EXPECT_THAT(series.values, ElementsAre(5, 6, 5, IsNan()));
  EXPECT_THAT(read("Series,time,Value\nProbe,1,5\nProbe,2,6\n").names, ElementsAre("Probe"));
}

TEST_F(Layouts, MachinesInOneFileAreNeverAveragedUnasked) {
  for (const char* text : {"time,pump,a,b\n1,x,1,2\n1,y,3,4\n2,x,5,6\n2,y,7,8\n",
                           "time,pump_id,a,b\n1,1,1,2\n2,1,5,6\n1,2,3,4\n2,2,7,8\n"}) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("--long 'pump"), HasSubstr(",*' for all"))) << text;
  }
  const Series series = read("time,pump,a,b\n1,x,1,2\n1,y,3,4\n", {.long_columns = {"pump", "*"}});
  EXPECT_THAT(series.names, ElementsAre("x/a", "x/b", "y/a", "y/b"));
  EXPECT_THAT(series.values, ElementsAre(1, 2, 3, 4));
}

TEST_F(Layouts, NumbersAndStatusesAreLabelsWhereTheyExplainRepeatedTimes) {
  std::string labelled = "time,metric,code,status,value\n";
  std::string fast = "time,valve,a\n";
  for (int row = 0; row < 80; ++row) {
    labelled += fmt::format("{},hits,{},{},5\n", row / 4, 200 + row % 2, row % 4 < 2 ? "ok" : "no");
    fast += fmt::format("{},{},{}\n", row / 4, row % 3 / 2, row % 11);
  }
  EXPECT_THAT(read(labelled).names, ElementsAre("200/ok", "201/ok", "200/no", "201/no"));
  EXPECT_THAT(refusal(labelled, {.long_columns = {"metric", "value"}}), HasSubstr("\"code\" also"));
  EXPECT_THAT(read(fast).names, ElementsAre("valve", "a"));
}

TEST_F(Layouts, MachinesAtStaggeredTimesAreNotSortedIntoOne) {
  std::string text = "time,a,b\n";
  for (int row = 0; row < 100; ++row)
    text += fmt::format("{},1,2\n", 1612051200 + row % 50 * 600 + row / 50);
  EXPECT_THAT(refusal(text), HasSubstr("the time starts again"));
}

TEST_F(Layouts, AllFilesAndTheModelNameSeriesAlike) {
  const std::string both =
      "time,_field,host,_value\n1,load,x,1\n2,load,x,2\n1,load,y,3\n2,load,y,4\n";
  const std::string one = "time,_field,host,_value\n3,load,x,5\n";
  const Series series = read_all({one, both});
  EXPECT_THAT(series.names, ElementsAre("load/x", "load/y"));
  const Series later = read(one, {.wanted = series.names, .learnt = series.alignment});
  EXPECT_THAT(later.values, ElementsAre(5, IsNan()));
  EXPECT_THAT(notes(later), HasSubstr("has no rows for \"load/y\""));
}

TEST_F(Layouts, DatesInPathsAreNoPartOfAName) {
  const std::string first = "time,value\n1,5\n2,6\n";
  const std::string second = "time,value\n3,7\n4,8\n";
  EXPECT_THAT(
      read_folder(
          {{"a_20210104.csv", first}, {"a_20210105.csv", second}, {"b_2021-01-04.csv", first}})
          .names,
      ElementsAre("a", "b"));
  EXPECT_THAT(
      read_folder(
          {{"a/2021/01/x.csv", first}, {"a/2021/02/x.csv", second}, {"b/2021/01/x.csv", first}})
          .names,
      ElementsAre("a\\value", "b\\value"));
}

TEST_F(Layouts, TextThatDescribesPeriodsLeavesAFileWide) {
  std::string text = "time,recipe,value\n";
  for (int row = 0; row < 60; ++row) {
    text += fmt::format("{},{},{}\n", row, row / 10 % 2 == 0 ? "dark" : "light", row % 7);
  }
  EXPECT_THAT(read(text).names, ElementsAre("value"));
  EXPECT_THAT(read("time,state,value\n1,run,5\n2,stop,8\n").names, ElementsAre("value"));
}

TEST_F(Layouts, TooManySeriesAreRefused) {
  std::string text = "time,tag,value\n";
  for (int tag = 0; tag <= 10'000; ++tag) text += fmt::format("1,t{},5\n", tag);
  EXPECT_THAT(refusal(text), HasSubstr("the limit of 10,000"));
}

TEST_F(Layouts, AFileForEachSignalGivesItsName) {
  const std::map<std::string, std::string> files{{"Flow.csv", "timestamp,value\n1,5\n2,6\n"},
                                                 {"Level.txt", "timestamp;value\n2;9\n1;8\n"},
                                                 {"notes.pdf", "%PDF"},
                                                 {"Spare.csv", "timestamp,value\n"},
                                                 {".~lock.csv", "?"}};
  const Series series = read_folder(files);
  EXPECT_THAT(series.names, ElementsAre("Flow", "Level"));
  EXPECT_THAT(series.values, ElementsAre(5, 8, 6, 9));
  EXPECT_THAT(notes(series), HasSubstr("skipped 1 file of another type: \"notes.pdf\""));
  EXPECT_THAT(notes(series), HasSubstr("skipped 1 file with no rows"));
  EXPECT_THAT(read_folder(files, {.wanted = {"Level"}}).values, ElementsAre(8, 9));
}

TEST_F(Layouts, FilesInARowKeepTheirColumnsNames) {
  const Series series = read_folder(
      {{"2020/12.csv", "time,value\n1,5\n2,6\n"}, {"2021/01.csv", "time,value\n3,7\n4,8\n"}});
  EXPECT_THAT(series.names, ElementsAre("value"));
  EXPECT_THAT(series.values, ElementsAre(5, 6, 7, 8));
}

TEST_F(Layouts, FoldersSideBySideAreComponents) {
  const std::string pump = "Timestamp,a,b\n1,1,2\n2,3,4\n";
  const std::string fan = "Timestamp,a\n1,5\n2,6\n";
  const Series series = read_folder({{"pump/1.csv", pump}, {"fan/1.csv", fan}});
  EXPECT_THAT(series.names, ElementsAre("fan\\a", "pump\\a", "pump\\b"));
  EXPECT_THAT(series.values, ElementsAre(5, 1, 2, 6, 3, 4));
  EXPECT_EQ(read_folder({{"pump_20210131000500.csv", pump}, {"fan_20210131000500.csv", fan}},
                        {.wanted = series.names})
                .values,
            series.values);
}

}  // namespace
}  // namespace mscred
