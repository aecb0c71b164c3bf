package dev.lenswork;

import dev.lenswork.v1.Field;
import dev.lenswork.v1.Record;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One row of results. It is immutable, and equal to any row with the same fields. */
public final class TransformedRecord implements Iterable<TransformedField> {
    private final Layout layout;
    private final @Nullable String[] values;

    TransformedRecord(Layout layout, Record record) {
        this.layout = layout;
        values = new String[record.getFieldsCount()];
        Arrays.setAll(values, record::getFields);
        for (int index = 0; index < record.getNullsCount(); index++) {
            values[record.getNulls(index)] = null;
        }
    }

    /** {@return the text of the first field, by which {@link TransformedRecords#item(String)} finds the record} */
    public @Nullable String id() {
        return values[0];
    }

    /**
     * Reads a field by its name.
     *
     * @param name as the DSA's output has it
     * @return its text, or null for NULL
     * @throws NoSuchElementException if there is no such field
     */
    public @Nullable String get(String name) {
        return values[layout.positionOf(name)];
    }

    /** {@return the text of each field, with null for NULL} */
    public List<@Nullable String> values() {
        return Collections.unmodifiableList(Arrays.asList(values));
    }

    /** {@return the fields, in order} */
    public List<TransformedField> items() {
        return IntStream.range(0, values.length).mapToObj(this::field).toList();
    }

    /** {@return the number of fields} */
    public int count() {
        return values.length;
    }

    /**
     * Joins the fields with the job's separator. NULL is empty, and only a field that holds the separator or a line
     * break is quoted.
     *
     * @return the record as a line
     */
    public String tabSepResult() {
        var line = new StringJoiner(layout.separator);
        for (String value : values) {
            line.add(value == null ? "" : quoteIfNeeded(value));
        }
        return line.toString();
    }

    @Override
    public Iterator<TransformedField> iterator() {
        return items().iterator();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TransformedRecord record
                && Arrays.equals(values, record.values)
                && layout.fields.equals(record.layout.fields);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(values);
    }

    @Override
    public String toString() {
        var text = new StringJoiner(", ", "{", "}");
        forEach(field -> text.add(field.name() + "=" + field.value()));
        return text.toString();
    }

    private TransformedField field(int position) {
        Field field = layout.fields.get(position);
        return new TransformedField(field.getName(), field.getType(), values[position]);
    }

    private String quoteIfNeeded(String value) {
        boolean isPlain = !value.contains(layout.separator) && !value.contains("\n") && !value.contains("\r");
        return isPlain ? value : '"' + value.replace("\"", "\"\"") + '"';
    }
}
