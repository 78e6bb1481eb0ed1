import java.io.FileInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.MapFile;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.DefaultCodec;

/** Hadoop's side of the SequenceFile benchmarks. It mirrors tools/sequence.c. */
public final class SequenceFiles {
    private static final int KEY_SIZE = 10, VALUE_SIZE = 88, POOL_SIZE = 4 << 20, LOOK_UPS = 10000;
    private static final Configuration conf = new Configuration();
    private static final Text key = new Text(), value = new Text();
    private static final byte[] digits = new byte[KEY_SIZE];

    private static Text keyOf(long number) {
        for (int i = KEY_SIZE - 1; i >= 0; i--, number /= 10)
            digits[i] = (byte) ('0' + number % 10);
        key.set(digits, 0, KEY_SIZE);
        return key;
    }

    private static long weigh(Text text) {
        return text.getLength() + (text.getBytes()[text.getLength() - 1] & 0xff);
    }

    private static long write(Path path, boolean compresses, long count, String textPath)
            throws IOException {
        byte[] pool;
        try (var text = new FileInputStream(textPath)) {
            pool = text.readNBytes(POOL_SIZE);
        }
        var codec = new DefaultCodec();
        codec.setConf(conf);
        try (var writer = SequenceFile.createWriter(conf, SequenceFile.Writer.file(path),
                SequenceFile.Writer.keyClass(Text.class), SequenceFile.Writer.valueClass(Text.class),
                compresses ? SequenceFile.Writer.compression(CompressionType.BLOCK, codec)
                           : SequenceFile.Writer.compression(CompressionType.NONE))) {
            for (long i = 0; i < count; i++) {
                value.set(pool, (int) (i * VALUE_SIZE % (pool.length - VALUE_SIZE)), VALUE_SIZE);
                writer.append(keyOf(i), value);
            }
        }
        try (var file = FileChannel.open(java.nio.file.Path.of(path.toString()))) {
            file.force(false);
        }
        return count;
    }

    private static long read(Path path) throws IOException {
        long sum = 0;
        try (var reader = new SequenceFile.Reader(conf, SequenceFile.Reader.file(path))) {
            while (reader.next(key, value))
                sum += weigh(key) + weigh(value);
        }
        return sum;
    }

    private static long lookUp(Path path, long count) throws IOException {
        long sum = 0;
        try (var reader = new MapFile.Reader(path, conf)) {
            for (long i = 0; i < LOOK_UPS; i++)
                sum += reader.get(keyOf(i * 2654435761L % count), value) != null ? weigh(value) : 0;
        }
        return sum;
    }

    public static void main(String[] args) throws IOException {
        Path path = new Path(args[2]);
        long count = Long.parseLong(args[3]);
        conf.set("fs.file.impl", "PlainFs");
        // A look-up reads about this much, and a large buffer would only slow it.
        conf.setInt("io.file.buffer.size", args[0].equals("find") ? 1 << 13 : 1 << 17);
        path.getFileSystem(conf);

        long start = System.nanoTime();
        long sum = switch (args[0]) {
            case "write" -> write(path, args[1].equals("deflate"), count, args[4]);
            case "read" -> read(path);
            default -> lookUp(path, count);
        };
        System.out.println(sum + " " + (System.nanoTime() - start) / 1e9);
    }
}
