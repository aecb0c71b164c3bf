package dev.lenswork;

import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All the records of one output, in memory. It is immutable, and threads may share it. */
public final class TransformedRecords implements Iterable<TransformedRecord> {
    private final long jobId;
    private final Layout layout;
    private final List<TransformedRecord> records;
    private final Index exact = new Index(UnaryOperator.identity());
    // Both ways, so that ẞ, ß and ss are one, and so are the two small sigmas.
    private final Index loose =
            new Index(id -> id.strip().toLowerCase(Locale.ROOT).toUpperCase(Locale.ROOT));

    TransformedRecords(long jobId, Layout layout, List<TransformedRecord> records) {
        this.jobId = jobId;
        this.layout = layout;
        this.records = Collections.unmodifiableList(records);
    }

    /** {@return the id of the job that made these records} */
    public long jobId() {
        return jobId;
    }

    /** {@return the names of the fields, even if there are no records} */
    public List<String> fieldNames() {
        return layout.names();
    }

    /** {@return the records, in order} */
    public List<TransformedRecord> items() {
        return records;
    }

    /** {@return the records, in order} */
    public Stream<TransformedRecord> stream() {
        return records.stream();
    }

    /** {@return the number of records} */
    public int count() {
        return records.size();
    }

    /**
     * Looks a record up by its first field, in constant time: exactly, and then ignoring case and outer spaces.
     *
     * @param id the text of that field
     * @return the first record with that id, if there is one
     */
    public Optional<TransformedRecord> find(String id) {
        return exact.find(id).or(() -> loose.find(id));
    }

    /**
     * Does what {@link #find(String)} does, for a record that must be there.
     *
     * @param id the text of its first field
     * @return the first record with that id
     * @throws NoSuchElementException if there is none
     */
    public TransformedRecord item(String id) {
        return find(id).orElseThrow(() -> new NoSuchElementException("no record has the id `" + id + "`"));
    }

    /**
     * Does what {@link #item(String)} does.
     *
     * @param id an id, never a position
     * @return the first record with that id
     * @throws NoSuchElementException if there is none
     */
    public TransformedRecord item(long id) {
        return item(Long.toString(id));
    }

    @Override
    public Iterator<TransformedRecord> iterator() {
        return records.iterator();
    }

    @Override
    public String toString() {
        return "TransformedRecords[job=" + jobId + ", count=" + count() + ", fields=" + fieldNames() + "]";
    }

    /** Built at the first look-up, since many callers make none. */
    private final class Index {
        private final UnaryOperator<String> toKey;
        private volatile @Nullable Map<String, TransformedRecord> byKey;

        Index(UnaryOperator<String> toKey) {
            this.toKey = toKey;
        }

        Optional<TransformedRecord> find(String id) {
            Map<String, TransformedRecord> built = byKey;
            return Optional.ofNullable((built == null ? build() : built).get(toKey.apply(id)));
        }

        private synchronized Map<String, TransformedRecord> build() {
            if (byKey == null) {
                Map<String, TransformedRecord> built = new HashMap<>(records.size() / 3 * 4 + 4);
                for (TransformedRecord record : records) {
                    if (record.id() != null) {
                        built.putIfAbsent(toKey.apply(record.id()), record);
                    }
                }
                byKey = built;
            }
            return byKey;
        }
    }
}
