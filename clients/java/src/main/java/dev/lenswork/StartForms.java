package dev.lenswork;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The forms of {@code start}, {@code startArr} and {@code startDb}. All lead to one method of {@link Job}. */
abstract class StartForms {
    /**
     * Starts a job on any input, without blocking.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param input what the job works on
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public abstract CompletableFuture<Long> startAsync(
            Priority priority, @Nullable String description, String dsa, Input input, @Nullable String locale);

    /**
     * Starts a job on any input.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param input what the job works on
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long start(
            Priority priority, @Nullable String description, String dsa, Input input, @Nullable String locale) {
        return Futures.await(startAsync(priority, description, dsa, input, locale));
    }

    /**
     * Starts a job on records.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param records the fields of each, in the order of the DSA's; a null field is NULL
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long start(
            Priority priority,
            @Nullable String description,
            String dsa,
            Iterable<? extends List<@Nullable String>> records,
            @Nullable String locale) {
        return start(priority, description, dsa, Input.records(records), locale);
    }

    /**
     * Starts a job on records.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param records the fields of each, in the order of the DSA's; a null field is NULL
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long start(
            String priority,
            @Nullable String description,
            String dsa,
            Iterable<? extends List<@Nullable String>> records,
            @Nullable String locale) {
        return start(Priority.of(priority), description, dsa, Input.records(records), locale);
    }

    /**
     * Starts a job on records.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param records the fields of each, in the order of the DSA's; a null field is NULL
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long start(
            Priority priority,
            @Nullable String description,
            String dsa,
            @Nullable String[][] records,
            @Nullable String locale) {
        return start(priority, description, dsa, Input.records(records), locale);
    }

    /**
     * Starts a job on records.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param records the fields of each, in the order of the DSA's; a null field is NULL
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long start(
            String priority,
            @Nullable String description,
            String dsa,
            @Nullable String[][] records,
            @Nullable String locale) {
        return start(Priority.of(priority), description, dsa, Input.records(records), locale);
    }

    /**
     * Starts a job on records, without blocking.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param records the fields of each, in the order of the DSA's; a null field is NULL
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public CompletableFuture<Long> startAsync(
            Priority priority,
            @Nullable String description,
            String dsa,
            Iterable<? extends List<@Nullable String>> records,
            @Nullable String locale) {
        return startAsync(priority, description, dsa, Input.records(records), locale);
    }

    /**
     * Starts a job on records, without blocking.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param records the fields of each, in the order of the DSA's; a null field is NULL
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public CompletableFuture<Long> startAsync(
            String priority,
            @Nullable String description,
            String dsa,
            Iterable<? extends List<@Nullable String>> records,
            @Nullable String locale) {
        return startAsync(Priority.of(priority), description, dsa, Input.records(records), locale);
    }

    /**
     * Starts a job on lines.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param lines each is split at the separator; a quote is plain text
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long startArr(
            Priority priority,
            @Nullable String description,
            String dsa,
            Iterable<String> lines,
            @Nullable String locale) {
        return start(priority, description, dsa, Input.lines(lines), locale);
    }

    /**
     * Starts a job on lines.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param lines each is split at the separator; a quote is plain text
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long startArr(
            String priority,
            @Nullable String description,
            String dsa,
            Iterable<String> lines,
            @Nullable String locale) {
        return start(Priority.of(priority), description, dsa, Input.lines(lines), locale);
    }

    /**
     * Starts a job on lines.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param lines each is split at the separator; a quote is plain text
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long startArr(
            Priority priority, @Nullable String description, String dsa, String[] lines, @Nullable String locale) {
        return start(priority, description, dsa, Input.lines(Arrays.asList(lines)), locale);
    }

    /**
     * Starts a job on lines.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param lines each is split at the separator; a quote is plain text
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long startArr(
            String priority, @Nullable String description, String dsa, String[] lines, @Nullable String locale) {
        return start(Priority.of(priority), description, dsa, Input.lines(Arrays.asList(lines)), locale);
    }

    /**
     * Starts a job on lines, without blocking.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param lines each is split at the separator; a quote is plain text
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public CompletableFuture<Long> startArrAsync(
            Priority priority,
            @Nullable String description,
            String dsa,
            Iterable<String> lines,
            @Nullable String locale) {
        return startAsync(priority, description, dsa, Input.lines(lines), locale);
    }

    /**
     * Starts a job on lines, without blocking.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param lines each is split at the separator; a quote is plain text
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public CompletableFuture<Long> startArrAsync(
            String priority,
            @Nullable String description,
            String dsa,
            Iterable<String> lines,
            @Nullable String locale) {
        return startAsync(Priority.of(priority), description, dsa, Input.lines(lines), locale);
    }

    /**
     * Starts a job on the DSA's query.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param values for the query's question marks, in order
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long startDb(
            Priority priority, @Nullable String description, String dsa, List<String> values, @Nullable String locale) {
        return start(priority, description, dsa, Input.query(values), locale);
    }

    /**
     * Starts a job on the DSA's query.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param values for the query's question marks, in order
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long startDb(
            String priority, @Nullable String description, String dsa, List<String> values, @Nullable String locale) {
        return start(Priority.of(priority), description, dsa, Input.query(values), locale);
    }

    /**
     * Starts a job on the DSA's query.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param values for the query's question marks, in order
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long startDb(
            Priority priority, @Nullable String description, String dsa, String[] values, @Nullable String locale) {
        return start(priority, description, dsa, Input.query(Arrays.asList(values)), locale);
    }

    /**
     * Starts a job on the DSA's query.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param values for the query's question marks, in order
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public long startDb(
            String priority, @Nullable String description, String dsa, String[] values, @Nullable String locale) {
        return start(Priority.of(priority), description, dsa, Input.query(Arrays.asList(values)), locale);
    }

    /**
     * Starts a job on the DSA's query, without blocking.
     *
     * @param priority how urgent the job is
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param values for the query's question marks, in order
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public CompletableFuture<Long> startDbAsync(
            Priority priority, @Nullable String description, String dsa, List<String> values, @Nullable String locale) {
        return startAsync(priority, description, dsa, Input.query(values), locale);
    }

    /**
     * Starts a job on the DSA's query, without blocking.
     *
     * @param priority "Low", "Medium" or "High", in any case
     * @param description shown in lists of jobs
     * @param dsa the name of the DSA to run
     * @param values for the query's question marks, in order
     * @param locale of the output, such as "en_US"; null or empty for the default
     * @return the job's id
     */
    public CompletableFuture<Long> startDbAsync(
            String priority, @Nullable String description, String dsa, List<String> values, @Nullable String locale) {
        return startAsync(Priority.of(priority), description, dsa, Input.query(values), locale);
    }
}
