package objects

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/settings"
)

// The names start with the protocol, so that a service mesh passes the bytes through untouched.
const (
	clientPortName   = "tcp-redis"
	primaryPortName  = "tcp-primary"
	sentinelPortName = "tcp-sentinel"
	httpPortName     = "tcp-metrics"
)

// AuthPasswordKey is the password's key in the Secret that applications read.
const AuthPasswordKey = "password"

// Passwords are those of the accounts of the application, the operator and the members.
type Passwords struct{ Application, Operator, Member string }

// Host is the fully qualified name of the primary's Service.
func (b Builder) Host() string { return b.qualified(b.names().PrimaryService()) }

func (b Builder) qualified(service string) string {
	return service + "." + b.Cluster.Namespace + ".svc." + b.Platform.ClusterDomain
}

// MemberName is the name by which the group knows the server in a place.
func (b Builder) MemberName(place Place) string {
	return b.names().MemberName(b.names().Pod(place), b.Host())
}

// Address is that name with its port.
func (b Builder) Address(place Place) string {
	return net.JoinHostPort(b.MemberName(place), strconv.Itoa(place.Set.Port()))
}

// PrimaryService targets a port on which only a primary accepts, so that no client sticks to a replica.
// Clients of several shards only need some member to start from.
func (b Builder) PrimaryService(sharded bool) *corev1.Service {
	if sharded {
		return b.service(b.names().PrimaryService(), clientPortName, map[string]string{dataLabel: "true"})
	}
	return b.service(b.names().PrimaryService(), primaryPortName, merged(b.setLabels(0), roleLabel(redkitev1.RolePrimary)))
}

// ReplicasService leads to the members that have the role.
func (b Builder) ReplicasService(role string) *corev1.Service {
	return b.service(b.names().ReplicasService(), clientPortName, roleLabel(role))
}

// SentinelService leads to the voters.
func (b Builder) SentinelService() *corev1.Service {
	service := b.service(b.names().SentinelService(), sentinelPortName, b.setLabels(Voters))
	service.Spec.Ports = []corev1.ServicePort{servicePort(sentinelPortName, settings.SentinelPort, sentinelPortName)}
	return service
}

func roleLabel(role string) map[string]string { return map[string]string{redkitev1.RoleLabel: role} }

// HeadlessService names every member, ready or not.
func (b Builder) HeadlessService() *corev1.Service {
	service := b.service(b.names().HeadlessService(), clientPortName, nil)
	service.Spec.ClusterIP = corev1.ClusterIPNone
	service.Spec.PublishNotReadyAddresses = true
	// A mesh routes, and secures, only those ports of a pod that a Service names.
	service.Spec.Ports = append(service.Spec.Ports,
		servicePort(httpPortName, settings.HTTPPort, httpPortName), servicePort(sentinelPortName, settings.SentinelPort, sentinelPortName))
	return service
}

func (b Builder) service(name, target string, selector map[string]string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: b.meta(name),
		Spec: corev1.ServiceSpec{
			Selector:       merged(b.labels(), selector),
			IPFamilyPolicy: new(corev1.IPFamilyPolicyPreferDualStack),
			Ports:          []corev1.ServicePort{servicePort(clientPortName, settings.ClientPort, target)},
		},
	}
}

func servicePort(name string, port int32, target string) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: port, TargetPort: intstr.FromString(target)}
}

// AuthSecret tells an application how to connect, and how to reach that many sentinels.
func (b Builder) AuthSecret(password string, sentinels int) *corev1.Secret {
	username := "default"
	if b.Cluster.Spec.Auth.Disabled {
		username = ""
	}
	return &corev1.Secret{ObjectMeta: b.retainedMeta(b.names().AuthSecret()), Data: b.Connection(username, password, sentinels)}
}

// Connection is the data of such a Secret for any user. With no username there is no login.
func (b Builder) Connection(username, password string, sentinels int) map[string][]byte {
	port := strconv.Itoa(settings.ClientPort)
	uri := url.URL{Scheme: "redis", Host: net.JoinHostPort(b.Host(), port)}
	values := map[string]string{"host": b.Host(), "port": port}
	if username != "" {
		uri.User = url.UserPassword(username, password)
		values["username"], values[AuthPasswordKey] = username, password
	}
	values["uri"] = uri.String()

	if sentinels > 0 {
		host, port := b.qualified(b.names().SentinelService()), strconv.Itoa(settings.SentinelPort)
		each := make([]string, sentinels)
		for ordinal := range each {
			each[ordinal] = b.Address(Place{Voters, ordinal})
		}
		uri.Host = net.JoinHostPort(host, port)
		values["sentinel-host"], values["sentinel-port"], values["sentinel-uri"] = host, port, uri.String()
		values["sentinel-master"], values["sentinels"] = b.Cluster.MasterName(), strings.Join(each, ",")
	}
	data := map[string][]byte{}
	for key, value := range values {
		data[key] = []byte(value)
	}
	return data
}

// InternalSecret holds the passwords that members read. Being a copy, it keeps them running
// whatever happens to the Secret that the application's password came from.
func (b Builder) InternalSecret(passwords Passwords) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: b.retainedMeta(b.names().InternalSecret()),
		Data: map[string][]byte{
			settings.PasswordFile:         []byte(passwords.Application),
			settings.OperatorPasswordFile: []byte(passwords.Operator),
			settings.MemberPasswordFile:   []byte(passwords.Member),
		},
	}
}

// StoredPasswords reads an InternalSecret, which may be nil.
func StoredPasswords(internal *corev1.Secret) Passwords {
	if internal == nil {
		return Passwords{}
	}
	return Passwords{
		Application: string(internal.Data[settings.PasswordFile]),
		Operator:    string(internal.Data[settings.OperatorPasswordFile]),
		Member:      string(internal.Data[settings.MemberPasswordFile]),
	}
}
