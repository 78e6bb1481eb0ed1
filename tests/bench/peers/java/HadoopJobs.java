import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.InputSampler;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.util.GenericOptionsParser;

/** Usage: HadoopJobs [-Dname=value ...] JOB INDIR OUTDIR */
public final class HadoopJobs {
    /** Counts a whole split in a hash table and emits the totals. It works on undecoded bytes. */
    public static final class CountingMapper extends Mapper<LongWritable, Text, Text, LongWritable> {
        private final Map<Text, LongWritable> counts = new HashMap<>();
        private final Text word = new Text();

        @Override
        protected void map(LongWritable offset, Text line, Context context) {
            byte[] bytes = line.getBytes();
            int length = line.getLength();
            for (int start = 0, i = 0; i <= length; i++) {
                if (i == length || bytes[i] == ' ' || (bytes[i] >= '\t' && bytes[i] <= '\r')) {
                    if (i > start) {
                        word.set(bytes, start, i - start);
                        countWord();
                    }
                    start = i + 1;
                }
            }
        }

        private void countWord() {
            LongWritable count = counts.get(word);
            if (count == null) {
                counts.put(new Text(word), new LongWritable(1));
            } else {
                count.set(count.get() + 1);
            }
        }

        @Override
        protected void cleanup(Context context) throws IOException, InterruptedException {
            for (Map.Entry<Text, LongWritable> entry : counts.entrySet()) {
                context.write(entry.getKey(), entry.getValue());
            }
        }
    }

    public static final class ClickMapper extends Mapper<LongWritable, Text, Text, Text> {
        private final Text user = new Text();
        private final Text url = new Text();

        @Override
        protected void map(LongWritable offset, Text line, Context context)
                throws IOException, InterruptedException {
            int userEnd = fieldEnd(line, 0);
            int urlStart = fieldEnd(line, userEnd + 1) + 1;
            user.set(line.getBytes(), 0, userEnd);
            url.set(line.getBytes(), urlStart, fieldEnd(line, urlStart) - urlStart);
            context.write(user, url);
        }

        private static int fieldEnd(Text line, int at) {
            byte[] bytes = line.getBytes();
            while (at < line.getLength() && bytes[at] != '\t') {
                at++;
            }
            return at;
        }
    }

    public static final class DistinctReducer extends Reducer<Text, Text, Text, LongWritable> {
        @Override
        protected void reduce(Text user, Iterable<Text> urls, Context context)
                throws IOException, InterruptedException {
            Set<Text> seen = new HashSet<>();
            for (Text url : urls) {
                seen.add(new Text(url));
            }
            context.write(user, new LongWritable(seen.size()));
        }
    }

    public static void main(String[] rawArgs) throws Exception {
        GenericOptionsParser options = new GenericOptionsParser(rawArgs);
        String[] args = options.getRemainingArgs();
        Job job = Job.getInstance(options.getConfiguration(), args[0]);
        Configuration conf = job.getConfiguration();
        FileInputFormat.addInputPath(job, new Path(args[1]));
        FileOutputFormat.setOutputPath(job, new Path(args[2]));
        job.setOutputKeyClass(Text.class);
        job.setOutputValueClass(LongWritable.class);

        switch (args[0]) {
            case "wordcount" -> {
                job.setInputFormatClass(CombineTextInputFormat.class);
                job.setMapperClass(CountingMapper.class);
                job.setReducerClass(LongSumReducer.class);
            }
            case "sort" -> {
                job.setInputFormatClass(KeyValueTextInputFormat.class);
                job.setOutputValueClass(Text.class);
                job.setPartitionerClass(TotalOrderPartitioner.class);
                TotalOrderPartitioner.setPartitionFile(conf, new Path(conf.get("hadoop.tmp.dir"), "cuts"));
                InputSampler.writePartitionFile(job, new InputSampler.SplitSampler<Text, Text>(10000));
            }
            case "distinct" -> {
                job.setMapperClass(ClickMapper.class);
                job.setMapOutputValueClass(Text.class);
                job.setReducerClass(DistinctReducer.class);
            }
            default -> throw new IllegalArgumentException("unknown job: " + args[0]);
        }
        System.exit(job.waitForCompletion(false) ? 0 : 1);
    }
}
