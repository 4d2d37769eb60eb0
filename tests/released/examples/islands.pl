% Can a parcel get from the mainland to each island today? Ferries sail both ways, weather permitting.

0.6::sea(calm); 0.3::sea(rough); 0.1::sea(stormy).

route(mainland, holm).
route(mainland, skerry).
route(holm, skerry).
route(skerry, farstack).

0.95::sails(From, To) :- route(From, To), sea(calm).
0.5::sails(From, To) :- route(From, To), sea(rough).

served(mainland).
served(Island) :- served(Port), (sails(Port, Island) ; sails(Island, Port)).

evidence(sails(mainland, skerry), false).

query(served(_)).
query(sea(stormy)).
