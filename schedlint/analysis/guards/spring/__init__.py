"""The guards that Java and Kotlin declare rather than call: annotations, aspects, bean conditions and monitors."""
