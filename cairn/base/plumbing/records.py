"""`@record` is `@dataclass` for modules that hooks load: importing dataclasses takes longer than a whole hook.

It gives only the constructor, and leaves checking the arguments to mypy. Defaults must be immutable.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dataclasses import dataclass as record
else:

    def record(cls):
        names = cls._fields = tuple(dict.fromkeys([*getattr(cls, "_fields", ()), *cls.__annotations__]))

        def initialise(self, *values, **named):
            named.update(zip(names, values))
            self.__dict__ = named

        cls.__init__ = initialise
        return cls


__all__ = ["record"]
