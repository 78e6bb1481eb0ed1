import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat_ws;
import static org.apache.spark.sql.functions.count_distinct;
import static org.apache.spark.sql.functions.substring_index;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Usage: SparkJobs JOB INDIR OUTDIR. Settings come from spark.* system properties. */
public final class SparkJobs {
    /** Words are Latin-1 strings, one character per byte, so string order is byte order. */
    private static Iterator<Tuple2<String, Long>> countSplit(Iterator<Text> lines) {
        Map<String, long[]> counts = new HashMap<>();
        while (lines.hasNext()) {
            Text line = lines.next();
            byte[] bytes = line.getBytes();
            int length = line.getLength();
            for (int start = 0, i = 0; i <= length; i++) {
                if (i == length || bytes[i] == ' ' || (bytes[i] >= '\t' && bytes[i] <= '\r')) {
                    if (i > start) {
                        String word = new String(bytes, start, i - start, ISO_8859_1);
                        counts.computeIfAbsent(word, unused -> new long[1])[0]++;
                    }
                    start = i + 1;
                }
            }
        }
        return counts.entrySet().stream()
                .map(entry -> new Tuple2<>(entry.getKey(), entry.getValue()[0])).iterator();
    }

    private static Iterator<Tuple2<Text, Long>> sortPart(Iterator<Tuple2<String, Long>> counts) {
        List<Tuple2<String, Long>> sorted = new ArrayList<>();
        counts.forEachRemaining(sorted::add);
        sorted.sort((a, b) -> a._1().compareTo(b._1()));
        return sorted.stream()
                .map(pair -> new Tuple2<>(new Text(pair._1().getBytes(ISO_8859_1)), pair._2())).iterator();
    }

    private static void wordcount(JavaSparkContext context, String input, String output) {
        context.newAPIHadoopFile(input, CombineTextInputFormat.class, LongWritable.class, Text.class,
                        context.hadoopConfiguration())
                .values()
                .mapPartitionsToPair(SparkJobs::countSplit)
                .reduceByKey(Long::sum, context.defaultParallelism())
                .mapPartitionsToPair(SparkJobs::sortPart)
                .saveAsNewAPIHadoopFile(output, Text.class, Long.class, TextOutputFormat.class);
    }

    private static Dataset<Row> lines(String input) {
        return SparkSession.builder().getOrCreate().read().text(input);
    }

    /** Partitioning by user first makes one shuffle do for both aggregations. */
    private static Dataset<Row> distinct(Dataset<Row> lines) {
        Column user = substring_index(col("value"), "\t", 1);
        Column url = substring_index(substring_index(col("value"), "\t", 3), "\t", -1);
        return lines.select(user.as("user"), url.as("url"))
                .repartition(col("user"))
                .groupBy("user").agg(count_distinct(col("url")).as("count"))
                .select(concat_ws("\t", col("user"), col("count")));
    }

    public static void main(String[] args) {
        try (JavaSparkContext context = new JavaSparkContext(new SparkConf().setAppName(args[0]))) {
            switch (args[0]) {
                case "wordcount" -> wordcount(context, args[1], args[2]);
                case "sort" -> lines(args[1]).sort("value").write().text(args[2]);
                case "distinct" -> distinct(lines(args[1])).write().text(args[2]);
                default -> throw new IllegalArgumentException("unknown job: " + args[0]);
            }
        }
    }
}
