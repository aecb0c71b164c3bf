package dev.lenswork;

import dev.lenswork.v1.FileOptions;
import dev.lenswork.v1.JobOptions;
import dev.lenswork.v1.JobServiceGrpc;
import dev.lenswork.v1.StartDbRequest;
import dev.lenswork.v1.StartDbResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a job works on: records, lines, a file or the values for a query, of any size.
 *
 * <p>Rows are checked and copied when the input is made. So their source is read just once and may change afterwards,
 * and one input can start many jobs.
 */
public final class Input {
    private final BiFunction<Operation, JobOptions, CompletableFuture<Long>> start;

    private Input(BiFunction<Operation, JobOptions, CompletableFuture<Long>> start) {
        this.start = start;
    }

    /**
     * Makes an input of records.
     *
     * @param records the fields of each, in the order of the DSA's; a null field is NULL
     * @return the input
     */
    public static Input records(Iterable<? extends List<@Nullable String>> records) {
        return upload(RowParts.ofRecords(records));
    }

    /**
     * Makes an input of records in an array.
     *
     * @param records the fields of each, in the order of the DSA's; a null field is NULL
     * @return the input
     */
    public static Input records(@Nullable String[][] records) {
        return records(Arrays.stream(records).map(fields -> fields == null ? null : Arrays.asList(fields))::iterator);
    }

    /**
     * Makes an input of lines.
     *
     * @param lines each is split at the job's separator; a quote is plain text
     * @return the input
     */
    public static Input lines(Iterable<String> lines) {
        return upload(RowParts.ofLines(lines));
    }

    /**
     * Makes an input of a file, which is read in parts as the job starts.
     *
     * @param file CSV, TSV, xlsx, JSON Lines or Parquet; its header names the DSA's fields
     * @return the input
     */
    public static Input file(Path file) {
        return file(file, null, null);
    }

    /**
     * Makes an input of a file that needs more said about it.
     *
     * @param file as for {@link #file(Path)}
     * @param encoding such as "windows-1252"; null for UTF-8 or marked UTF-16
     * @param sheet a workbook's sheet; null for the first that has the DSA's fields
     * @return the input
     */
    public static Input file(Path file, @Nullable String encoding, @Nullable String sheet) {
        FileOptions options = FileOptions.newBuilder()
                .setEncoding(Texts.optional(encoding, "the encoding"))
                .setSheet(Texts.optional(sheet, "the sheet"))
                .build();
        return upload(() -> new FileParts(file, options));
    }

    /**
     * Makes the input of a DSA that reads from a database, or has no input.
     *
     * @param values for the question marks of the DSA's query, in order
     * @return the input
     */
    public static Input query(List<String> values) {
        List<String> checked = new ArrayList<>();
        values.forEach(value -> checked.add(Texts.required(value, () -> "query parameter " + (checked.size() + 1))));
        return new Input((operation, options) -> {
            var request = StartDbRequest.newBuilder().setOptions(options).addAllQueryParams(checked);
            return operation
                    .ask(JobServiceGrpc.getStartDbMethod(), request.build())
                    .thenApply(StartDbResponse::getJobId);
        });
    }

    private static Input upload(Upload.Source source) {
        return new Input((operation, options) -> new Upload(operation, options, source).send());
    }

    /** Gives the id of the job that it starts. */
    CompletableFuture<Long> start(Operation operation, JobOptions options) {
        return start.apply(operation, options);
    }
}
